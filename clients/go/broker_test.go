package fieldwarden_test

import (
	"strings"
	"testing"
	"time"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	"github.com/fieldwarden/fieldwarden/clients/go/fieldwardentest"
)

// patience bounds what should succeed, with room for a busy machine.
const patience = time.Minute

type broker struct {
	*fieldwardentest.Broker
	address string
}

func startBroker(t *testing.T, arguments ...string) *broker {
	t.Helper()
	return startBrokerAt(t, "127.0.0.1:0", arguments...)
}

func startBrokerAt(t *testing.T, address string, arguments ...string) *broker {
	t.Helper()
	started := fieldwardentest.Start(t, append([]string{"--listen", address}, arguments...)...)
	_, address, _ = strings.Cut(started.URL, "://")
	return &broker{started, address}
}

func (b *broker) client(t *testing.T, options ...fieldwarden.Option) *fieldwarden.Client {
	t.Helper()
	return newClient(t, "http://"+b.address, options...)
}

func newClient(t *testing.T, url string, options ...fieldwarden.Option) *fieldwarden.Client {
	t.Helper()
	client, err := fieldwarden.NewClient(url, append([]fieldwarden.Option{fieldwarden.WithTimeout(patience)}, options...)...)
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
