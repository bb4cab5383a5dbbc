package fieldwarden_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

func TestTargetsJSONReachesTheBroker(t *testing.T) {
	const rounded = `{"scalingConfig":{"desiredSize":4,"maxSize":12}}`
	client, request := startBroker(t).client(t), newUpdate()
	reconcile(t, client, request, reports(fieldwarden.Applied([]byte(rounded))))
	// Had the broker not seen the rounding, it would take it for drift.
	result := reconcile(t, client, withLive(request, rounded), mustNotWrite(t))
	expect(t, "outcome", result.Decision.Outcome, pb.Outcome_OUTCOME_NO_CHANGE)
}

func TestUnusableJSONFromTheTargetIsLeftOut(t *testing.T) {
	broker := startBroker(t)
	for name, test := range map[string]struct {
		live     []byte
		attempts int
	}{
		"not JSON":                 {[]byte("<html>"), 2},
		"not UTF-8":                {[]byte("{\"a\":\"\xff\"}"), 1},
		"too large for a document": {paddedDocument(4 << 20), 2},
		"too large for a request":  {paddedDocument(9 << 20), 2},
	} {
		t.Run(name, func(t *testing.T) {
			counter, attempts := intercept("Confirm", noFault)
			client, request := broker.client(t, counter), newUpdate()
			reconcile(t, client, request, reports(fieldwarden.Applied(test.live)))
			expectConfirmed(t, client, request, "APPLIED")
			expect(t, "attempts", *attempts, test.attempts)
		})
	}
}

func TestAnyErrorTextReachesTheHistory(t *testing.T) {
	client := startBroker(t).client(t)
	for name, tail := range map[string]string{"not UTF-8": "\xff\xfe", "NUL": "\x00", "huge": strings.Repeat("€", 3<<20)} {
		t.Run(name, func(t *testing.T) {
			request := newUpdate()
			result, _ := client.Reconcile(background, request, reports(fieldwarden.Refused(errors.New("over quota"+tail))))
			must(t, result.ConfirmError)
			events := history(t, client, request, pb.EventType_EVENT_TYPE_CONFIRMATION)
			expect(t, "the text is kept", len(events) == 1 && strings.Contains(events[0].Summary, "over quota"), true)
		})
	}
}

func TestFailedConfirmLeavesAGoodWriteGood(t *testing.T) {
	failure, attempts := intercept("Confirm", failFirst(1, brokerError(codes.ResourceExhausted, "DATABASE_FULL")))
	client, request := startBroker(t).client(t, failure), newUpdate()
	result, err := client.Reconcile(background, request, reports(fieldwarden.Applied([]byte(after))))
	must(t, err)
	expect(t, "written", result.Written, fieldwarden.WriteApplied)
	expect(t, "reason", fieldwarden.ErrorReason(result.ConfirmError), "DATABASE_FULL")
	expect(t, "attempts", *attempts, 1)

	result = reconcile(t, client, withLive(request, after), mustNotWrite(t))
	expect(t, "outcome", result.Decision.Outcome, pb.Outcome_OUTCOME_NO_CHANGE)
}

func TestFailedConfirmDoesNotHideTheWritesError(t *testing.T) {
	failure, _ := intercept("Confirm", failFirst(1, brokerError(codes.Internal, "INTERNAL")))
	cause := errors.New("over quota")
	result, err := startBroker(t).client(t, failure).Reconcile(background, newUpdate(), reports(fieldwarden.Refused(cause)))
	expect(t, "the cause is returned", errors.Is(err, cause), true)
	expectCode(t, result.ConfirmError, codes.Internal)
}

func TestConfirmOutlivesTheCallersContext(t *testing.T) {
	var hasDeadline bool
	spy, _ := intercept("Confirm", func(ctx context.Context, _ int, send func() error) error {
		_, hasDeadline = ctx.Deadline()
		return send()
	})
	client, request := startBroker(t).client(t, spy), newUpdate()
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	result, err := client.Reconcile(ctx, request, func(ctx context.Context, _ *pb.ProposeResponse) fieldwarden.Written {
		cancel()
		expect(t, "the write's context", ctx.Err(), context.Canceled)
		return fieldwarden.Applied(nil)
	})
	must(t, err)
	must(t, result.ConfirmError)
	expectConfirmed(t, client, request, "APPLIED")
	expect(t, "Confirm has a deadline", hasDeadline, true)
}

func TestConfirmOnItsOwnIsRetriedAndSaysWhetherItWasNews(t *testing.T) {
	b, request := startBroker(t), newUpdate()
	reconcile(t, b.client(t), request, reports(fieldwarden.Accepted()))
	faulty, attempts := intercept("Confirm", failFirst(2, brokerError(codes.ResourceExhausted, "OVERLOADED")))
	client := b.client(t, faulty)
	finished := &pb.ConfirmRequest{Resource: request.Resource, Manager: manager, Result: pb.WriteResult_WRITE_RESULT_APPLIED}
	for _, isNews := range []bool{true, false} {
		recorded, err := client.Confirm(background, finished)
		must(t, err)
		expect(t, "recorded", recorded, isNews)
	}
	expect(t, "attempts", *attempts, 4)
	expectConfirmed(t, client, request, "ACCEPTED", "APPLIED")
}
