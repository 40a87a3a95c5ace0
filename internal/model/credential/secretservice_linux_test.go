package credential_test

import (
	"bufio"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/skiff/skiff/internal/model/credential"
)

// This bus starts no service by itself.
const busConfig = `<busconfig><type>session</type><listen>unix:dir=DIR</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`

// start runs a program until the test ends, and skips the test if it is not installed.
func start(t *testing.T, env []string, input, name string, args ...string) *bufio.Reader {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(name + " is not installed")
	}
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = env
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return bufio.NewReader(output)
}

func startBus(t *testing.T) (address, home string) {
	t.Helper()
	home = t.TempDir()
	config := filepath.Join(home, "bus.xml")
	write(t, config, strings.Replace(busConfig, "DIR", home, 1))
	address, err := start(t, []string{"HOME=" + home}, "", "dbus-daemon", "--nofork", "--print-address", "--config-file", config).ReadString('\n')
	if err != nil {
		t.Skipf("the bus did not start: %v", err)
	}
	return strings.TrimSpace(address), home
}

func connect(t *testing.T, address string) *dbus.Conn {
	t.Helper()
	conn, err := dbus.Connect(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestGNOMEKeyring(t *testing.T) {
	address, home := startBus(t)
	env := []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home, "DBUS_SESSION_BUS_ADDRESS=" + address}
	start(t, env, "password", "gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	service := connect(t, address).Object("org.freedesktop.secrets", "/org/freedesktop/secrets")
	var collection dbus.ObjectPath
	for deadline := time.Now().Add(30 * time.Second); len(collection) <= 1; time.Sleep(10 * time.Millisecond) {
		err := service.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection)
		if time.Now().After(deadline) {
			t.Fatalf("the keyring did not start: %v", err)
		}
	}

	store := credential.NewStore(home, env)
	checkKeychain(t, store, home)
	checkLocked(t, store, func() {
		if err := service.Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{collection}).Err; err != nil {
			t.Fatal(err)
		}
	})

	// This bus has no program to show the dialog, which the service takes for a dismissal.
	_, err := credential.NewStore(home, append(env, "DISPLAY=:absent")).SaveInKeychain(t.Context(), newLogin("SECRET"))
	wantError(t, err, "the keychain is locked")
}

func TestNoServiceIsNoKeychain(t *testing.T) {
	address, home := startBus(t)
	for _, variable := range []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home, "DBUS_SESSION_BUS_ADDRESS=autolaunch:", "DBUS_SESSION_BUS_ADDRESS=" + address} {
		if _, err := credential.NewStore(home, []string{variable}).SaveInKeychain(t.Context(), newLogin("k")); !errors.Is(err, credential.ErrNoKeychain) {
			t.Errorf("with %s: %v", variable, err)
		}
	}
}

func TestAHungBusIsAnError(t *testing.T) {
	home := t.TempDir()
	listener, err := net.Listen("unix", filepath.Join(home, "bus"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	store := credential.NewStore(home, []string{"XDG_RUNTIME_DIR=" + home})
	store.SetAnswerTime(20 * time.Millisecond)
	_, err = store.SaveInKeychain(t.Context(), newLogin("SECRET"))
	wantError(t, err, "did not answer in time")
}
