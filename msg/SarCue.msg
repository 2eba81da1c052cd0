# A possible vehicle, in WGS 84 degrees. Its id is unique in its pass.
string id
float64 latitude
float64 longitude
# Its pass's place in the list of passes.
uint8 sar_pass
