"""The schemas, arrays and names that all stages share."""
