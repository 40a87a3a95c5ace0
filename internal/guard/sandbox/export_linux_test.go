package sandbox

// CanLimitSockets reports whether the kernel can allow Unix sockets by path.
func CanLimitSockets() bool { return canLimitSockets() }
