// Package fieldwarden lets a controller write through a fieldwarden broker, so that it does not
// overwrite autoscalers, people or other controllers.
//
// [Client.Reconcile] asks the broker what may be written, calls a function that writes it, and
// tells the broker what happened.
package fieldwarden

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const (
	// A patch and a whole document together can pass gRPC's default of 4 MiB.
	maxAnswerBytes    = 32 << 20
	connectTimeout    = 20 * time.Second
	keepaliveInterval = 15 * time.Second
	roundRobin        = `{"loadBalancingConfig":[{"round_robin":{}}]}`
	keepaliveTimeout  = 5 * time.Second
)

// Client talks to one broker, or to replicas behind one address. It is safe for concurrent use.
type Client struct {
	conn               *grpc.ClientConn
	broker             fieldwardenv1.BrokerServiceClient
	timeout            time.Duration
	acceptCreatesFirst bool
}

// NewClient makes a client for the broker at http://HOST:PORT or https://HOST:PORT.
// With dns:///HOST:PORT, calls take turns among all the addresses of HOST, over TLS if
// [WithTLSConfig] is given. The broker need not be up: the client connects, and reconnects, in the background.
func NewClient(brokerURL string, options ...Option) (*Client, error) {
	chosen := settings{timeout: defaultTimeout}
	for _, option := range options {
		option(&chosen)
	}
	if chosen.timeout <= 0 {
		return nil, errors.New("fieldwarden: the timeout must be above zero")
	}
	conn, err := dial(brokerURL, chosen)
	if err != nil {
		return nil, fmt.Errorf("fieldwarden: %w", err)
	}
	return &Client{
		conn:               conn,
		broker:             fieldwardenv1.NewBrokerServiceClient(conn),
		timeout:            chosen.timeout,
		acceptCreatesFirst: chosen.acceptCreatesFirst,
	}, nil
}

// Conn gives the connection, for the other services in [fieldwardenv1]. Calls on it carry the
// client's credentials, but have neither its deadline nor its retries.
func (c *Client) Conn() *grpc.ClientConn {
	return c.conn
}

// Close closes the connection. Calls in progress fail.
func (c *Client) Close() error {
	return c.conn.Close()
}

func dial(brokerURL string, chosen settings) (*grpc.ClientConn, error) {
	address, err := parseURL(brokerURL)
	if err != nil {
		return nil, err
	}
	options := connectionOptions()
	switch {
	case address.Scheme == "https" || (address.Scheme == "dns" && chosen.tls != nil):
		options = append(options, grpc.WithTransportCredentials(credentials.NewTLS(chosen.tls)))
	case chosen.tls != nil:
		return nil, errors.New("a TLS configuration needs an https:// URL")
	case address.Scheme == "dns" && chosen.token != nil:
		return nil, errors.New("a token for a dns:/// target needs WithTLSConfig, or it would travel in the clear")
	default:
		options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))
	}
	if chosen.token != nil {
		options = append(options, grpc.WithPerRPCCredentials(chosen.token))
	}
	// With passthrough, the name is looked up again for each connection.
	target := "passthrough:///" + address.Host
	if address.Scheme == "dns" {
		target = "dns:///" + address.Host
		options = append(options, grpc.WithDefaultServiceConfig(roundRobin), grpc.WithDisableServiceConfig())
	}
	// Dial is deprecated, but grpc.NewClient would ignore a grpc.WithBlock in WithDialOptions.
	return grpc.Dial(target, append(options, chosen.dialOptions...)...)
}

func parseURL(text string) (*url.URL, error) {
	hostAndPort, isBalanced := strings.CutPrefix(text, "dns:///")
	if isBalanced {
		text = "dns://" + hostAndPort
	}
	address, err := url.Parse(text)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https" && !isBalanced) ||
		address.Hostname() == "" || address.Port() == "" || address.User != nil ||
		(address.Path != "" && address.Path != "/") || address.RawQuery != "" || address.Fragment != "" {
		// The URL is not quoted, as it may hold a password.
		return nil, errors.New("the broker's URL must be http://HOST:PORT or https://HOST:PORT, or dns:///HOST:PORT")
	}
	return address, nil
}

func connectionOptions() []grpc.DialOption {
	// gRPC's own pause between connections grows to two minutes.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = firstPause, longestPause
	return []grpc.DialOption{
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{
			Time:                keepaliveInterval,
			Timeout:             keepaliveTimeout,
			PermitWithoutStream: true,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes)),
	}
}
