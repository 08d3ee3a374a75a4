"""The HTML report."""

from spiderkit.audit._report.findings import Report
from spiderkit.audit._report.writing import report

__all__ = ["Report", "report"]
