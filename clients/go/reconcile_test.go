package fieldwarden_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/durationpb"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

func TestCreatesAndThenHasNothingToDo(t *testing.T) {
	client, request := startBroker(t).client(t), newCreate()
	result := reconcile(t, client, request, reports(fieldwarden.Applied(nil)))
	expect(t, "outcome", result.Decision.Outcome, pb.Outcome_OUTCOME_CREATE)
	expect(t, "written", result.Written, fieldwarden.WriteApplied)
	expectConfirmed(t, client, request, "APPLIED")

	result = reconcile(t, client, withLive(request, desired), mustNotWrite(t))
	expect(t, "outcome", result.Decision.Outcome, pb.Outcome_OUTCOME_NO_CHANGE)
	expect(t, "written", result.Written, fieldwarden.NotWritten)
}

func TestUpdateLeavesTheAutoscalersField(t *testing.T) {
	client, request := startBroker(t).client(t), newUpdate()
	var patches []string
	reconcile(t, client, request, func(_ context.Context, decision *pb.ProposeResponse) fieldwarden.Written {
		patches = append(patches, decision.PatchJson)
		return fieldwarden.Applied([]byte(after))
	})
	expect(t, "patches", patches, []string{`{"scalingConfig":{"maxSize":10}}`})
	expectConfirmed(t, client, request, "APPLIED")
}

func TestFinalizerDeletesAndIsThenDone(t *testing.T) {
	client, created := startBroker(t).client(t), newCreate()
	kind, name, live := created.Resource.Kind, created.Resource.Name, fieldwarden.Live([]byte(desired))
	reconcile(t, client, created, reports(fieldwarden.Applied(nil)))

	leaving := fieldwarden.NewLeaveRequest(kind, name, created.Manager, live)
	leaving.ValidateOnly = true
	expect(t, "outcome", reconcile(t, client, leaving, mustNotWrite(t)).Decision.Outcome, pb.Outcome_OUTCOME_UPDATE)

	result := reconcile(t, client, fieldwarden.NewDeleteRequest(kind, name, created.Manager, live), reports(fieldwarden.Applied(nil)))
	expect(t, "outcome", result.Decision.Outcome, pb.Outcome_OUTCOME_DELETE)
	expect(t, "written", result.Written, fieldwarden.WriteApplied)
	gone := fieldwarden.NewDeleteRequest(kind, name, created.Manager, fieldwarden.Missing())
	expect(t, "done", reconcile(t, client, gone, mustNotWrite(t)).Decision.Done, true)
}

func TestAcceptedWriteIsAwaited(t *testing.T) {
	client, request := startBroker(t).client(t), newUpdate()
	expect(t, "written", reconcile(t, client, request, reports(fieldwarden.Accepted())).Written, fieldwarden.WriteAccepted)
	expectConfirmed(t, client, request, "ACCEPTED")
	expect(t, "outcome", reconcile(t, client, request, mustNotWrite(t)).Decision.Outcome, pb.Outcome_OUTCOME_WAIT)
}

func TestRefusedWriteIsConfirmedAndReturned(t *testing.T) {
	client, request, cause := startBroker(t).client(t), newUpdate(), errors.New("over quota")
	result, err := client.Reconcile(background, request, reports(fieldwarden.Refused(cause)))
	expect(t, "the cause is returned", errors.Is(err, cause), true)
	expect(t, "written", result.Written, fieldwarden.WriteRefused)
	expectConfirmed(t, client, request, "FAILED")
}

func TestUnknownWriteIsNotConfirmedAndIsGivenAgain(t *testing.T) {
	counter, confirms := intercept("Confirm", noFault)
	client, request := startBroker(t).client(t, counter), newUpdate()
	first, err := client.Reconcile(background, request, reports(fieldwarden.Unknown(context.DeadlineExceeded)))
	expect(t, "the cause is returned", errors.Is(err, context.DeadlineExceeded), true)
	expect(t, "written", first.Written, fieldwarden.WriteUnknown)
	expect(t, "confirms", *confirms, 0)

	second := reconcile(t, client, request, reports(fieldwarden.Applied(nil)))
	expect(t, "decision id", second.Decision.DecisionId, first.Decision.DecisionId)
}

func TestFailureWithoutACauseIsStillAnError(t *testing.T) {
	client := startBroker(t).client(t)
	for name, test := range map[string]struct {
		written   fieldwarden.Written
		status    fieldwarden.WriteStatus
		confirmed []string
	}{
		"the zero value": {fieldwarden.Written{}, fieldwarden.WriteUnknown, nil},
		"unknown":        {fieldwarden.Unknown(nil), fieldwarden.WriteUnknown, nil},
		"refused":        {fieldwarden.Refused(nil), fieldwarden.WriteRefused, []string{"FAILED"}},
	} {
		t.Run(name, func(t *testing.T) {
			request := newUpdate()
			result, err := client.Reconcile(background, request, reports(test.written))
			expect(t, "an error is returned", err != nil, true)
			expect(t, "written", result.Written, test.status)
			expectConfirmed(t, client, request, test.confirmed...)
		})
	}
}

func TestValidateOnlyNeitherWritesNorConfirms(t *testing.T) {
	counter, confirms := intercept("Confirm", noFault)
	client := startBroker(t).client(t, counter, fieldwarden.WithAcceptCreatesFirst())
	for _, request := range []*pb.ProposeRequest{newCreate(), newUpdate()} {
		request.ValidateOnly = true
		expect(t, "there is a patch", reconcile(t, client, request, mustNotWrite(t)).Decision.PatchJson != "", true)
	}
	expect(t, "confirms", *confirms, 0)
}

func TestBlockedAndRejectedAreAnswers(t *testing.T) {
	client, request := startBroker(t).client(t), newUpdate()
	hold := &pb.HoldRequest{Resource: request.Resource, Manager: "on-call", Duration: durationpb.New(time.Hour), Because: "an incident"}
	_, err := pb.NewAdminServiceClient(client.Conn()).Hold(background, hold)
	must(t, err)
	expect(t, "outcome", reconcile(t, client, request, mustNotWrite(t)).Decision.Outcome, pb.Outcome_OUTCOME_BLOCKED)

	request.AllOrNothing = true
	expect(t, "outcome", reconcile(t, client, request, mustNotWrite(t)).Decision.Outcome, pb.Outcome_OUTCOME_REJECTED)
}

func TestForgottenReadIsNoCreate(t *testing.T) {
	client := startBroker(t).client(t)
	for _, observed := range []fieldwarden.Observed{{}, fieldwarden.Live(nil), fieldwarden.Live([]byte("null"))} {
		request := fieldwarden.NewRequest(kind, newName(), manager, []byte(desired), observed)
		_, err := client.Reconcile(background, request, mustNotWrite(t))
		expectCode(t, err, codes.InvalidArgument)
	}
}

func TestFailedProposeWritesNothingAndHasAReason(t *testing.T) {
	request := newUpdate()
	request.Resource.Kind = "no.SuchKind"
	result, err := startBroker(t).client(t).Reconcile(background, request, mustNotWrite(t))
	expectCode(t, err, codes.FailedPrecondition)
	expect(t, "result", result, fieldwarden.Reconciled{})
	expect(t, "reason", fieldwarden.ErrorReason(fmt.Errorf("wrapped: %w", err)), "NO_POLICY")
	expect(t, "another error's reason", fieldwarden.ErrorReason(errors.New("other")), "")
	expect(t, "nil's reason", fieldwarden.ErrorReason(nil), "")
}

func TestTraceIDReachesTheHistoryEvenAfterCancellation(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	var states []string
	spy, _ := intercept("Confirm", func(ctx context.Context, _ int, send func() error) error {
		outgoing, _ := metadata.FromOutgoingContext(ctx)
		states = outgoing.Get("tracestate")
		return send()
	})
	client, request := startBroker(t).client(t, spy), newUpdate()
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(background,
		"traceparent", "00-"+traceID+"-00f067aa0ba902b7-01", "tracestate", "vendor=1"))
	defer cancel()
	_, err := client.Reconcile(ctx, request, func(context.Context, *pb.ProposeResponse) fieldwarden.Written {
		cancel()
		return fieldwarden.Applied(nil)
	})
	must(t, err)
	for _, eventType := range []pb.EventType{pb.EventType_EVENT_TYPE_DECISION, pb.EventType_EVENT_TYPE_CONFIRMATION} {
		events := history(t, client, request, eventType)
		expect(t, "events", len(events), 1)
		expect(t, "trace id", events[0].TraceId, traceID)
	}
	expect(t, "tracestate", states, []string{"vendor=1"})
}

// newerBroker answers with values that no release has yet.
type newerBroker struct {
	pb.UnimplementedBrokerServiceServer
}

func (newerBroker) Propose(context.Context, *pb.ProposeRequest) (*pb.ProposeResponse, error) {
	return &pb.ProposeResponse{Outcome: 99, PatchJson: "{}", Fields: []*pb.FieldDecision{{Reason: 999}}}, nil
}

func TestValuesFromANewerBrokerWriteNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	pb.RegisterBrokerServiceServer(server, newerBroker{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	result := reconcile(t, newClient(t, "http://"+listener.Addr().String()), newUpdate(), mustNotWrite(t))
	expect(t, "outcome", result.Decision.Outcome, 99)
	expect(t, "reason", result.Decision.Fields[0].Reason, 999)
}
