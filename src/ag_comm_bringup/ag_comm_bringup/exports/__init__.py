"""Files for other programs: spreadsheets, GIS and Google Earth."""
