"""Loading Hugging Face models, on a device and in a precision."""
