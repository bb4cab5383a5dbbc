package fieldwarden_test

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
)

func TestADNSTargetIsLookedUp(t *testing.T) {
	client := newClient(t, "dns:///"+startBroker(t).address)
	reconcile(t, client, newUpdate(), reports(fieldwarden.Applied(nil)))
}

func TestADNSTargetSpreadsCallsAndOutlivesAReplica(t *testing.T) {
	first, second := startBroker(t), startBroker(t)
	// Real DNS cannot give two ports of one address.
	names := manual.NewBuilderWithScheme("dns")
	names.InitialState(resolver.State{Addresses: []resolver.Address{{Addr: first.address}, {Addr: second.address}}})
	answered := map[string]bool{}
	notePeer := func(
		ctx context.Context, method string, request, reply any,
		conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		var replica peer.Peer
		err := invoke(ctx, method, request, reply, conn, append(options, grpc.Peer(&replica))...)
		if err == nil {
			answered[replica.Addr.String()] = true
		}
		return err
	}
	options := fieldwarden.WithDialOptions(grpc.WithResolvers(names), grpc.WithUnaryInterceptor(notePeer))
	client := newClient(t, "dns:///brokers:7411", options)
	propose := func() { reconcile(t, client, newUpdate(), reports(fieldwarden.Accepted())) }
	for deadline := time.Now().Add(patience); len(answered) < 2 && time.Now().Before(deadline); {
		propose()
	}
	expect(t, "replicas", answered, map[string]bool{first.address: true, second.address: true})
	first.Kill()
	propose()
	propose()
}

func TestADNSTargetSendsNoTokenInTheClear(t *testing.T) {
	if _, err := fieldwarden.NewClient("dns:///127.0.0.1:1", fieldwarden.WithToken("secret")); err == nil {
		t.Fatal("the client was made")
	}
}
