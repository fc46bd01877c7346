"""GeoVec answers plain-word questions about land parcels. Start from `geovec.answer.Project`."""
