"""The files that can be a SAR pass, by suffix."""

RASTER_DRIVERS = {
    ".tif": "GTiff", ".tiff": "GTiff", ".jp2": "JP2OpenJPEG", ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG",
}  # fmt: skip
IN_A_FOLDER = (".csv", ".tsv", ".geojson", ".kml", ".kmz", ".tif", ".tiff")  # the rest there are previews and notes
