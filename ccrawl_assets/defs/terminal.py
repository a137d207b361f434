"""What a run prints in the terminal of `ui`. The UI itself still has every line."""

import dagster as dg

console = dg.LoggerDefinition(
    dg.colored_console_logger.logger_fn,
    {"log_level": dg.Field(str, default_value="WARNING"), "name": dg.Field(str, default_value="dagster")},
    description="Prints a run's warnings and errors.",
)
