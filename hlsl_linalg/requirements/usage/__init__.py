"""The usage records that DXC writes into a container."""
