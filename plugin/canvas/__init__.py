"""What GeoVec shows and picks on the map. All of it is canvas items, which no render or layout includes."""
