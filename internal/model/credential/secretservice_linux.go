package credential

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/skiff/skiff/internal/base/environ"
)

// The names of the freedesktop.org Secret Service API.
const (
	secretsName     = "org.freedesktop.secrets"
	secretsPath     = "/org/freedesktop/secrets"
	secretInterface = "org.freedesktop.Secret."
	noObject        = dbus.ObjectPath("/")
)

// A secretService is GNOME Keyring, KWallet or the like, on the session's bus.
type secretService struct {
	env        environ.Env
	answerTime time.Duration
}

func systemKeychain(env environ.Env) keychain { return secretService{env, answerTime} }

// A secretValue is the API's Secret.
type secretValue struct {
	Session     dbus.ObjectPath
	Parameters  []byte
	Value       []byte
	ContentType string
}

func (s secretService) get(ctx context.Context, item item) (secret string, err error) {
	err = s.connect(ctx, func(c *busClient) error {
		path, err := c.find(item)
		if err != nil {
			return err
		}
		session, err := c.openSession()
		if err != nil {
			return err
		}
		var value secretValue
		err = c.call(path, "Item.GetSecret", session).Store(&value)
		secret = string(value.Value)
		return err
	})
	return secret, err
}

func (s secretService) set(ctx context.Context, item item, secret string) error {
	return s.connect(ctx, func(c *busClient) error {
		var collection dbus.ObjectPath
		if err := c.call(secretsPath, "Service.ReadAlias", "default").Store(&collection); err != nil {
			return err
		}
		if collection == noObject { // a server may have the service, but nobody has made a keyring there
			return ErrNoKeychain
		}
		if err := c.unlock(collection); err != nil {
			return err
		}
		session, err := c.openSession()
		if err != nil {
			return err
		}
		properties := map[string]dbus.Variant{
			secretInterface + "Item.Label":      dbus.MakeVariant(item.label),
			secretInterface + "Item.Attributes": dbus.MakeVariant(attributesOf(item)),
		}
		value := secretValue{Session: session, Value: []byte(secret), ContentType: "text/plain"}
		var created, prompt dbus.ObjectPath
		if err := c.call(collection, "Collection.CreateItem", properties, value, true).Store(&created, &prompt); err != nil {
			return err
		}
		return c.await(prompt)
	})
}

func (s secretService) delete(ctx context.Context, item item) error {
	return s.connect(ctx, func(c *busClient) error {
		path, err := c.find(item)
		if errors.Is(err, errNoItem) {
			return nil
		}
		if err != nil {
			return err
		}
		var prompt dbus.ObjectPath
		if err := c.call(path, "Item.Delete").Store(&prompt); err != nil {
			return err
		}
		return c.await(prompt)
	})
}

func attributesOf(item item) map[string]string {
	return map[string]string{"service": service, "account": item.account}
}

// busAddress returns "" unless the bus is on this machine, since secrets cross it as they are.
func (s secretService) busAddress() string {
	for address := range strings.SplitSeq(s.env.Get("DBUS_SESSION_BUS_ADDRESS"), ";") {
		if strings.HasPrefix(address, "unix:") {
			return address
		}
	}
	if dir := s.env.Get("XDG_RUNTIME_DIR"); filepath.IsAbs(dir) {
		return "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	return ""
}

// connect runs use with a connection that is closed if the service takes too long.
func (s secretService) connect(ctx context.Context, use func(*busClient) error) error {
	address := s.busAddress()
	if address == "" {
		return ErrNoKeychain
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(s.answerTime, func() { cancel(errTimeout) })
	defer deadline.Stop()

	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil && ctx.Err() == nil {
		return ErrNoKeychain
	}
	if err != nil {
		return context.Cause(ctx)
	}
	defer conn.Close()
	hasScreen := s.env.Get("DISPLAY") != "" || s.env.Get("WAYLAND_DISPLAY") != ""
	err = use(&busClient{ctx, conn, deadline, hasScreen})
	if refusal, ok := errors.AsType[dbus.Error](err); ok {
		switch refusal.Name {
		case "org.freedesktop.DBus.Error.ServiceUnknown", "org.freedesktop.DBus.Error.NameHasNoOwner":
			return ErrNoKeychain
		case secretInterface + "Error.IsLocked":
			return errLocked
		}
	}
	return keychainFailure(ctx, err)
}

// A busClient is one connection to the service.
type busClient struct {
	ctx       context.Context
	conn      *dbus.Conn
	deadline  *time.Timer
	hasScreen bool
}

func (c *busClient) call(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return c.conn.Object(secretsName, path).CallWithContext(c.ctx, secretInterface+method, 0, args...)
}

// openSession returns a session that ends with the connection.
func (c *busClient) openSession() (session dbus.ObjectPath, err error) {
	var output dbus.Variant
	err = c.call(secretsPath, "Service.OpenSession", "plain", dbus.MakeVariant("")).Store(&output, &session)
	return session, err
}

// find returns an item, unlocked.
func (c *busClient) find(item item) (dbus.ObjectPath, error) {
	var unlocked, locked []dbus.ObjectPath
	if err := c.call(secretsPath, "Service.SearchItems", attributesOf(item)).Store(&unlocked, &locked); err != nil {
		return "", err
	}
	found := slices.Concat(unlocked, locked)
	if len(found) == 0 {
		return "", errNoItem
	}
	return found[0], c.unlock(found[0])
}

func (c *busClient) unlock(path dbus.ObjectPath) error {
	var unlocked []dbus.ObjectPath
	var prompt dbus.ObjectPath
	if err := c.call(secretsPath, "Service.Unlock", []dbus.ObjectPath{path}).Store(&unlocked, &prompt); err != nil {
		return err
	}
	return c.await(prompt)
}

// await shows the service's own dialog, if it wants one, and waits for the user. Over
// ssh that would open on a screen which they cannot see.
func (c *busClient) await(prompt dbus.ObjectPath) error {
	if prompt == noObject {
		return nil
	}
	if !c.hasScreen {
		return errLocked
	}
	signals := make(chan *dbus.Signal, 1)
	c.conn.Signal(signals)
	if err := c.conn.AddMatchSignalContext(c.ctx, dbus.WithMatchObjectPath(prompt)); err != nil {
		return err
	}
	c.deadline.Reset(unlockTime)
	if err := c.call(prompt, "Prompt.Prompt", "").Err; err != nil {
		return err
	}
	for signal := range signals { // the channel is closed with the connection
		if signal.Name != secretInterface+"Prompt.Completed" || len(signal.Body) == 0 {
			continue
		}
		if dismissed, _ := signal.Body[0].(bool); dismissed {
			return errLocked
		}
		return nil
	}
	return dbus.ErrClosed
}
