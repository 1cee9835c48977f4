"""A played episode: its folder, its figures in words, and its picture."""

REPORT_NAME = "report.html"
PICTURE_NAME = "flight.png"
