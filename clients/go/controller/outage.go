package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// probeTime is how long one look for the broker may take. Looks are twice that apart.
const probeTime = time.Second

// outage remembers that a call has used up its retries, so that the next ones do not each wait as long.
type outage struct {
	mutex     sync.Mutex
	cause     error
	nextProbe time.Time
}

func isOutage(err error) bool {
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.DeadlineExceeded
}

// note takes the error of a call to the broker, or nil if it was answered.
func (o *outage) note(ctx context.Context, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if !isOutage(err) {
		o.cause, o.nextProbe = nil, time.Time{}
	} else if ctx.Err() == nil {
		o.cause = err
	}
}

// putOffProbes says whether a probe was due, and keeps others from making one for this long.
func (o *outage) putOffProbes(length time.Duration) (isDue bool, cause error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if isDue = o.cause != nil && !time.Now().Before(o.nextProbe); isDue {
		o.nextProbe = time.Now().Add(length)
	}
	return isDue, o.cause
}

// checkBroker fails at once while the broker is known to be away.
func (r *Reconciler) checkBroker(ctx context.Context, owner client.Object) error {
	isDue, cause := r.outage.putOffProbes(2 * probeTime)
	if isDue {
		brief, cancel := context.WithTimeout(ctx, probeTime)
		defer cancel()
		request := &pb.ListDeclaredRequest{Scope: r.Scope, Manager: r.manager(owner)}
		_, cause = pb.NewBrokerServiceClient(r.broker.Conn()).ListDeclared(brief, request)
		r.outage.note(ctx, cause)
	}
	if isOutage(cause) {
		return fmt.Errorf("fieldwarden: the broker is away: %w", cause)
	}
	return nil
}
