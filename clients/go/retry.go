package fieldwarden

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
)

// retry repeats an attempt until it succeeds, fails for good, or ctx ends.
func retry[Response any](ctx context.Context, method string, attempt func() (*Response, error)) (*Response, error) {
	var previous error
	for pause := firstPause; ; pause = nextPause(pause) {
		response, err := attempt()
		if err == nil {
			return response, nil
		}
		if previous != nil && status.Code(err) == codes.DeadlineExceeded && contextErr(ctx) != nil {
			// Why the time ran out says more than that it did.
			err = previous
		}
		if !isTransient(err) || !sleep(ctx, withJitter(pause)) {
			return nil, &callError{method: method, cause: err, contextErr: contextErr(ctx)}
		}
		previous = err
	}
}

func isTransient(err error) bool {
	switch status.Code(err) {
	case codes.Unavailable:
		return true
	case codes.ResourceExhausted:
		reason := ErrorReason(err)
		return reason == "OVERLOADED" || reason == "RATE_LIMITED"
	default:
		return false
	}
}

func nextPause(pause time.Duration) time.Duration {
	if 2*pause > longestPause {
		return longestPause
	}
	return 2 * pause
}

// withJitter gives between half of a pause and all of it.
func withJitter(pause time.Duration) time.Duration {
	return pause/2 + rand.N(pause/2+1)
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, pause time.Duration) bool {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// contextErr is ctx.Err, but does not lag: gRPC can notice a deadline before the context's timer fires.
func contextErr(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && ctx.Err() == nil && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return ctx.Err()
}
