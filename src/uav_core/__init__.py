"""The vocabulary: data types, camera and geodesy, messages and bags, settings, errors."""
