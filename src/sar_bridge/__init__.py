"""SAR products to cues."""
