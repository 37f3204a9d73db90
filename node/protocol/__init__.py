"""The formats that node and station share, around the packets. See docs/protocol.md."""
