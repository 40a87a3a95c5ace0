package config

import (
	"errors"

	"github.com/skiff/skiff/message"
)

// SaveUpdate writes a change of permissions to the settings file that it names.
func (c *Config) SaveUpdate(u message.Update) error {
	if u.Type != message.AddRules || u.Behavior != message.Allow || u.Destination != message.ToLocalSettings {
		return errors.New("only allow rules can be saved, and only to localSettings; use the destination session")
	}
	_, err := c.SaveRules(u.Values())
	return err
}
