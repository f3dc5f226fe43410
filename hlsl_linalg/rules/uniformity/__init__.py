"""The rules that a wave or group makes a call together, with the same arguments."""
