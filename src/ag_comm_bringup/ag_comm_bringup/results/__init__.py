"""Pictures, and the self-contained HTML report."""

REPORT_NAME = "report.html"
PICTURE_NAME = "flight.png"
