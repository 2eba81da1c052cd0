# A possible vehicle, in WGS 84 degrees. Its id is unique in the list.
string id
float64 latitude
float64 longitude
