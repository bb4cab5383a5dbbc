// Package fieldwardentest starts a real broker for a test.
package fieldwardentest

import (
	"bufio"
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
)

// The embedded database needs a while for its first start.
const patience = 2 * time.Minute

var listeningOn = regexp.MustCompile(`listening on (https?://\S+)`)

// Broker is a `fieldwarden serve` on loopback, which ends with its test.
type Broker struct {
	// URL is for [fieldwarden.NewClient] and the command line's --server.
	URL     string
	process *exec.Cmd
}

// Start runs a broker with the shipped policies and any further flags of `serve`, such as
// "--policies", "testdata". It fails the test if the broker does not start.
//
// The program is FIELDWARDEN_BINARY, or else fieldwarden on PATH. Its database is embedded and
// starts empty. With FIELDWARDEN_TEST_DATABASE_URL it is that Postgres, which keeps what tests store.
func Start(t testing.TB, flags ...string) *Broker {
	t.Helper()
	arguments := append([]string{"serve", "--policies", "builtin"}, flags...)
	b := &Broker{process: exec.Command(cmp.Or(os.Getenv("FIELDWARDEN_BINARY"), "fieldwarden"), arguments...)}
	// No other variable is passed on, as it could set a flag or name a real database.
	b.process.Env = []string{"FIELDWARDEN_DATABASE_URL=" + os.Getenv("FIELDWARDEN_TEST_DATABASE_URL")}
	if os.Getenv("FIELDWARDEN_TEST_DATABASE_URL") == "" {
		b.process.Env = []string{"FIELDWARDEN_DATA_DIR=" + t.TempDir(), "HOME=" + os.Getenv("HOME")}
	}
	b.process.Env = append(b.process.Env, "FIELDWARDEN_LISTEN=127.0.0.1:0")
	var log bytes.Buffer
	b.process.Stderr = &log
	output, err := b.process.StdoutPipe()
	if err == nil {
		err = b.process.Start()
	}
	if err != nil {
		t.Fatalf("cannot run the broker; install fieldwarden or set FIELDWARDEN_BINARY: %v", err)
	}
	t.Cleanup(b.Kill)

	watchdog := time.AfterFunc(patience, func() { _ = b.process.Process.Kill() })
	defer watchdog.Stop()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := listeningOn.FindStringSubmatch(lines.Text()); match != nil {
			b.URL = match[1]
			return b
		}
	}
	b.Kill()
	t.Fatalf("the broker did not start: %s", bytes.TrimSpace(log.Bytes()))
	return nil
}

// Client gives a client that is closed when the test ends.
func (b *Broker) Client(t testing.TB, options ...fieldwarden.Option) *fieldwarden.Client {
	t.Helper()
	client, err := fieldwarden.NewClient(b.URL, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Kill ends the broker at once, as a crash would.
func (b *Broker) Kill() {
	_ = b.process.Process.Kill()
	_ = b.process.Wait()
}
