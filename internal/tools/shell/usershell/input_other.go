//go:build !unix

package usershell

func (emptyInput) wasRead() bool { return false }
