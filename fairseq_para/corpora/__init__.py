"""Reading, splitting and shortening text. Plain Python."""
