"""What TMX and XLIFF share: parsing, inline elements, and edits that keep all other bytes."""
