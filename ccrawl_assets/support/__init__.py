"""What every package needs: errors, notices, retries, paths, units and declarations."""
