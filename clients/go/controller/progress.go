package controller

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const (
	// A hold can be lifted, or a policy changed, with no event in the cluster.
	resync          = 5 * time.Minute
	finalizerResync = 5 * time.Second
)

// Progress is how far a reconcile got.
type Progress struct {
	// Result is for your Reconcile to return. Beside an error it is zero, so that the usual back-off applies.
	Result reconcile.Result
	// Condition is for meta.SetStatusCondition. Its type is Reconciled, and it is true only with the reason
	// InSync. The others are Blocked, Waiting, Rejected, Deleting, Error and Unknown.
	Condition metav1.Condition
	// Decision is the broker's last answer. It is nil after an error, and for a finalizer that is done.
	Decision *pb.ProposeResponse
}

func applied(owner client.Object, decision *pb.ProposeResponse) Progress {
	outcome, fields, reason := decision.GetOutcome(), decision.GetFields(), "Unknown"
	isPending := func(field *pb.FieldDecision) bool { return field.GetReason() == pb.Reason_REASON_PENDING }
	switch {
	case outcome == pb.Outcome_OUTCOME_REJECTED:
		reason = "Rejected"
	case outcome == pb.Outcome_OUTCOME_BLOCKED || slices.ContainsFunc(fields, (*pb.FieldDecision).GetBlocked):
		reason = "Blocked"
	case outcome == pb.Outcome_OUTCOME_WAIT || slices.ContainsFunc(fields, isPending):
		reason = "Waiting"
	case outcome == pb.Outcome_OUTCOME_UPDATE || outcome == pb.Outcome_OUTCOME_NO_CHANGE:
		reason = "InSync"
	}
	return answered(owner, reason, decision, resync)
}

func finalizing(owner client.Object, unfinished *pb.ProposeResponse) *Progress {
	return new(answered(owner, "Deleting", unfinished, finalizerResync))
}

func failed(owner client.Object, err error) Progress {
	// An API server's error can quote a Secret, so it is left for the log.
	message := "it could not be reconciled; see the operator's log"
	if reason := fieldwarden.ErrorReason(err); reason != "" {
		message = "the broker answered " + reason
	}
	return Progress{Condition: condition(owner, "Error", message)}
}

func answered(owner client.Object, reason string, decision *pb.ProposeResponse, after time.Duration) Progress {
	// A Result of zero would never requeue.
	if asked := decision.GetRequeueAfter(); asked != nil {
		after = max(min(asked.AsDuration(), after), time.Millisecond)
	}
	return Progress{reconcile.Result{RequeueAfter: after}, condition(owner, reason, decision.GetSummary()), decision}
}

func condition(owner client.Object, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if reason == "InSync" {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{
		Type: "Reconciled", Status: status, Reason: reason, Message: message, ObservedGeneration: owner.GetGeneration(),
	}
}
