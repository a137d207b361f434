"""The comparison report as an asset."""

import dagster as dg

from ccrawl_assets.analysis.comparison import compare, figure_rows
from ccrawl_assets.analysis.report import write_report
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs.checks import table
from ccrawl_assets.defs.config import config_class, options_from
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.keys import parquet_key
from ccrawl_assets.options import Options
from ccrawl_assets.runtime.plan import Plan


def report_asset(defaults: Options, offered: Extractors) -> dg.AssetsDefinition:
    report_config = config_class("ReportConfig", defaults, ["out"])

    @dg.asset(deps=[parquet_key(EXPORT, name) for name in offered], group_name="reports", kinds={"duckdb"})
    def extractor_comparison(config: report_config) -> dg.MaterializeResult:  # type: ignore[valid-type]
        """The extractors whose files are in the output folder, side by side, written to report.html there."""
        with plain_failures():
            folder = Plan(options_from(config), EXPORT).out
            comparison = compare(folder)
        write_report(comparison, folder, folder / "report.html")
        matrices = {"documents_in_both": comparison.overlap, "identical_text": comparison.identical}
        return dg.MaterializeResult(
            metadata={
                "report": dg.MetadataValue.path(folder / "report.html"),
                "extractors": table(figure_rows(comparison)),
                **{
                    title: table([{"extractor": name, **row} for name, row in matrix.items()])
                    for title, matrix in matrices.items()
                },
            }
        )

    return extractor_comparison
