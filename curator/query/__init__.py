"""Reading any frames with any columns, without loading the rest."""
