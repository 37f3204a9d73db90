"""The SQLite store: what arrived, and what was made of it."""
