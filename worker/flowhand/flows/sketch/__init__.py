"""A compact way to describe and change flows, which code turns into correct nodes."""
