package fieldwarden_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

func TestBadSettingsAreRefused(t *testing.T) {
	for _, url := range []string{
		"", "127.0.0.1:1", "grpc://127.0.0.1:1", "http://127.0.0.1", "http://:1",
		"http://127.0.0.1:1/path", "http://127.0.0.1:1?token=secret", "http://me:secret@127.0.0.1:1",
	} {
		if _, err := fieldwarden.NewClient(url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave the error %v", url, err)
		}
	}
	for name, option := range map[string]fieldwarden.Option{
		"TLS for http://": fieldwarden.WithTLSConfig(&tls.Config{}),
		"no time":         fieldwarden.WithTimeout(0),
	} {
		if _, err := fieldwarden.NewClient("http://127.0.0.1:1", option); err == nil {
			t.Errorf("%s was not refused", name)
		}
	}
}

func TestAnswerMayExceedGRPCsDefaultLimit(t *testing.T) {
	request := fieldwarden.NewRequest(kind, newName(), manager, paddedDocument(5<<19), fieldwarden.Missing())
	request.IncludeDocument = true
	result := reconcile(t, startBroker(t).client(t), request, reports(fieldwarden.Applied(nil)))
	expect(t, "the answer is over 4 MiB", proto.Size(result.Decision) > 4<<20, true)
}

func TestAbsentBrokerMeansAnErrorAndNoWrite(t *testing.T) {
	broker := startBroker(t)
	broker.Kill()
	client := broker.client(t, fieldwarden.WithTimeout(300*time.Millisecond))
	_, err := client.Reconcile(background, newUpdate(), mustNotWrite(t))
	expect(t, "the deadline is reported", errors.Is(err, context.DeadlineExceeded), true)
}

func TestConfirmReachesARestartedBroker(t *testing.T) {
	broker, request := startBroker(t), newUpdate()
	client := broker.client(t)
	reconcile(t, client, request, func(context.Context, *pb.ProposeResponse) fieldwarden.Written {
		broker.Kill()
		startBrokerAt(t, broker.address)
		return fieldwarden.Applied(nil)
	})
	expectConfirmed(t, client, request, "APPLIED")
}

func withDialer(dial func(context.Context, string) (net.Conn, error)) fieldwarden.Option {
	return fieldwarden.WithDialOptions(grpc.WithContextDialer(dial))
}

func TestDialOptionsCanMakeNewClientWait(t *testing.T) {
	down := withDialer(func(context.Context, string) (net.Conn, error) { return nil, errors.New("the network is down") })
	wait := fieldwarden.WithDialOptions(grpc.WithBlock(), grpc.WithTimeout(50*time.Millisecond))
	_, err := fieldwarden.NewClient("http://127.0.0.1:1", down, wait)
	expect(t, "the deadline is reported", errors.Is(err, context.DeadlineExceeded), true)
}

// With gRPC's own back-off, this many failures would outlast the client's timeout.
func TestReconnectsAfterManyFailures(t *testing.T) {
	t.Parallel()
	var dials atomic.Int32
	client := startBroker(t).client(t, withDialer(func(ctx context.Context, address string) (net.Conn, error) {
		if dials.Add(1) <= 10 {
			return nil, errors.New("the network is down")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}))
	reconcile(t, client, newUpdate(), reports(fieldwarden.Applied(nil)))
}

// lossyConn can drop all that is sent without closing, like a firewall that forgot the connection.
type lossyConn struct {
	net.Conn
	isDropping *atomic.Bool
}

func (c lossyConn) Write(data []byte) (int, error) {
	if c.isDropping.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func TestKeepaliveReplacesASilentConnection(t *testing.T) {
	t.Parallel()
	var isDropping atomic.Bool
	silenceable := withDialer(func(ctx context.Context, address string) (net.Conn, error) {
		isDropping.Store(false)
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return lossyConn{conn, &isDropping}, err
	})
	// The broker's own ping, after a minute, would also end the connection.
	client := startBroker(t).client(t, silenceable, fieldwarden.WithTimeout(50*time.Second))
	reconcile(t, client, newUpdate(), func(context.Context, *pb.ProposeResponse) fieldwarden.Written {
		isDropping.Store(true)
		return fieldwarden.Applied(nil)
	})
}
