package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const (
	// Without [Reconciler.Wakeups], nothing else shows that a hold was lifted or a policy changed.
	resync          = 5 * time.Minute
	finalizerResync = 5 * time.Second
	mostNamed       = 5
	longestMessage  = 4_000
)

const (
	unavailable = "Unavailable"
	forbidden   = "Forbidden"
	noPolicy    = "NoPolicy"
	isInvalid   = "Invalid"
	isError     = "Error"
	rejected    = "Rejected"
	isBlocked   = "Blocked"
	unknown     = "Unknown"
	waiting     = "Waiting"
	inSync      = "InSync"
	deleting    = "Deleting"
)

// Of several children, the first of these gives the condition its reason.
var gravestFirst = []string{unavailable, forbidden, noPolicy, isInvalid, isError, rejected, isBlocked, unknown, waiting, inSync}

// Progress is how far a reconcile got.
type Progress struct {
	// Result is for your Reconcile to return. Beside an error it is zero, so that the usual back-off applies.
	Result reconcile.Result
	// Condition is for meta.SetStatusCondition. Its type is Reconciled, and it is true only with the reason InSync.
	// The others are Blocked, Waiting, Rejected, Deleting, Invalid, NoPolicy, Forbidden, Unavailable, Error and Unknown.
	Condition metav1.Condition
	// Decision is the broker's last answer for the child that is furthest from being in sync. It is nil if that has failed,
	// and for a finalizer that is done.
	Decision *pb.ProposeResponse
	// Children are in the order given, and then those that are no longer wanted.
	Children []Child
}

// Child is what became of one object.
type Child struct {
	// Name is its kind and name at the broker, such as "apps.Deployment shop/web". It is empty for an error about all.
	Name string
	// IsUnwanted says that it was to be removed.
	IsUnwanted bool
	// Decision is the broker's last answer, unless Err is set or its removal waits for the other children.
	Decision *pb.ProposeResponse
	Err      error

	isPutOff bool
}

func (c Child) reason() string {
	outcome, fields := c.Decision.GetOutcome(), c.Decision.GetFields()
	isPending := func(field *pb.FieldDecision) bool { return field.GetReason() == pb.Reason_REASON_PENDING }
	switch {
	case c.Err != nil:
		reason, _ := explain(c.Err)
		return reason
	case outcome == pb.Outcome_OUTCOME_REJECTED:
		return rejected
	case outcome == pb.Outcome_OUTCOME_BLOCKED || slices.ContainsFunc(fields, (*pb.FieldDecision).GetBlocked):
		return isBlocked
	case outcome == pb.Outcome_OUTCOME_WAIT || slices.ContainsFunc(fields, isPending) || c.isPutOff ||
		(c.IsUnwanted && !c.Decision.GetDone()):
		return waiting
	case outcome == pb.Outcome_OUTCOME_CREATE || outcome == pb.Outcome_OUTCOME_UPDATE || outcome == pb.Outcome_OUTCOME_NO_CHANGE:
		return inSync
	default:
		return unknown
	}
}

func (c Child) message() string {
	message := c.Decision.GetSummary()
	if c.Err != nil {
		_, message = explain(c.Err)
	} else if c.isPutOff {
		message = "it is removed once the other children are in sync"
	}
	return strings.TrimPrefix(c.Name+": "+message, ": ")
}

// applied keeps the decision's own summary as the message.
func applied(owner client.Object, result Child) Progress {
	progress, _ := summedUp(owner, []Child{result})
	if result.Err == nil {
		progress.Condition.Message = result.Decision.GetSummary()
	}
	return progress
}

func finalizing(owner client.Object, results []Child) (*Progress, error) {
	progress, err := summedUp(owner, results)
	if err == nil {
		progress.Result.RequeueAfter = min(progress.Result.RequeueAfter, finalizerResync)
		progress.Condition.Status, progress.Condition.Reason = metav1.ConditionFalse, deleting
	}
	if len(results) == 0 {
		progress.Condition.Message = ""
	}
	return &progress, err
}

func summedUp(owner client.Object, results []Child) (Progress, error) {
	byGravity := slices.Clone(results)
	slices.SortStableFunc(byGravity, func(a, b Child) int {
		return slices.Index(gravestFirst, a.reason()) - slices.Index(gravestFirst, b.reason())
	})
	progress := Progress{Children: results, Condition: metav1.Condition{
		Type: "Reconciled", Status: metav1.ConditionTrue, Reason: inSync, Message: message(byGravity), ObservedGeneration: owner.GetGeneration(),
	}}
	if len(results) > 0 {
		progress.Decision, progress.Condition.Reason = byGravity[0].Decision, byGravity[0].reason()
	}
	if progress.Condition.Reason != inSync {
		progress.Condition.Status = metav1.ConditionFalse
	}
	var failures []error
	after := resync
	for _, result := range results {
		if result.Err != nil && result.Name != "" {
			result.Err = fmt.Errorf("%s: %w", result.Name, result.Err)
		}
		failures = append(failures, result.Err)
		if asked := result.Decision.GetRequeueAfter(); asked != nil {
			// A Result of zero would never requeue.
			after = max(min(asked.AsDuration(), after), time.Millisecond)
		}
		if result.IsUnwanted && result.reason() == waiting && !result.isPutOff {
			after = min(after, finalizerResync)
		}
	}
	err := errors.Join(failures...)
	if err == nil {
		progress.Result.RequeueAfter = after
	}
	return progress, err
}

// message names the children that need a look. It says the same for as long as all is well, so that the status rests.
func message(byGravity []Child) string {
	var parts []string
	for _, result := range byGravity {
		if result.reason() != inSync || (len(result.Decision.GetWarnings()) > 0 && !result.IsUnwanted) {
			parts = append(parts, result.message())
		}
	}
	if len(parts) == 0 {
		return "all children are in sync"
	}
	if len(parts) > mostNamed {
		parts = append(parts[:mostNamed], fmt.Sprintf("and %d more", len(parts)-mostNamed))
	}
	text := strings.Join(parts, "\n")
	return strings.ToValidUTF8(text[:min(len(text), longestMessage)], "")
}
