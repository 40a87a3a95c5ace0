package sandbox

// CanLimitSockets reports whether the kernel can allow Unix sockets by path.
func CanLimitSockets() bool { return canLimitSockets() }

// UsePlaceholders has later cells do without the supervisor. It follows the first command.
func (s *Sandbox) UsePlaceholders() { s.network.server.supervises = false }

// UseLandlock has later commands isolated as they are for a user with no privileges.
func (i *Isolation) UseLandlock() { i.usesMounts = false }

// CanLimitWrites reports whether the kernel's Landlock covers every kind of write.
func CanLimitWrites() bool { return landlockVersion() >= 3 }
