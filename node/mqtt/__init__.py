"""The connection to a broker, which nodes and stations both use."""
