package controller

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const mostRounds = 5

var errRestless = errors.New("it changed again each time that it was read")

func (r *Reconciler) apply(ctx context.Context, owner client.Object, next child) Child {
	result, hasCreated := Child{Name: next.String(), Err: next.err}, false
	if next.err == nil {
		result, hasCreated = r.rounds(ctx, owner, next, pb.Intent_INTENT_UNSPECIFIED)
	}
	// Another replica may have finalized the owner just before the creation, and found nothing to delete.
	if hasCreated && errors.Is(r.checkAlive(ctx, owner), errOwnerDeleted) {
		r.remove(ctx, owner, next)
		result.Err = errOwnerDeleted
	}
	r.announce(ctx, owner, result)
	return result
}

// remove deletes what is the owner's own, and takes what the owner added out of anything else.
func (r *Reconciler) remove(ctx context.Context, owner client.Object, gone child) Child {
	result := r.end(ctx, owner, gone, pb.Intent_INTENT_DELETE)
	r.announce(ctx, owner, result)
	return result
}

// release leaves the object as it is, so that no later owner of the same name takes it for its own.
func (r *Reconciler) release(ctx context.Context, owner client.Object, orphan child) Child {
	return r.end(ctx, owner, orphan, pb.Intent_INTENT_LEAVE)
}

func (r *Reconciler) end(ctx context.Context, owner client.Object, gone child, intent pb.Intent) Child {
	// A kind that is no longer served has no objects.
	if gone.err != nil && !meta.IsNoMatchError(gone.err) {
		return Child{Name: gone.String(), Err: gone.err}
	}
	result, _ := r.rounds(ctx, owner, gone, intent)
	if fieldwarden.ErrorReason(result.Err) == "NO_POLICY" {
		if live, err := r.readChild(ctx, gone); err == nil && live == nil {
			result = Child{Name: gone.String(), Decision: &pb.ProposeResponse{Outcome: pb.Outcome_OUTCOME_NO_CHANGE, Done: true}}
		}
	}
	result.IsUnwanted = true
	return result
}

func (r *Reconciler) readChild(ctx context.Context, next child) (*unstructured.Unstructured, error) {
	if meta.IsNoMatchError(next.err) {
		return nil, nil
	}
	return r.read(ctx, next.desired)
}

// rounds reads, proposes, writes and confirms, and starts again if the object has moved meanwhile.
func (r *Reconciler) rounds(ctx context.Context, owner client.Object, next child, intent pb.Intent) (_ Child, hasCreated bool) {
	ended := func(decision *pb.ProposeResponse, err error) (Child, bool) {
		if err != nil {
			decision = nil
		}
		return Child{Name: next.String(), Decision: decision, Err: err}, hasCreated
	}
	uid, knownVersion, isLeaving := "", int64(0), intent != pb.Intent_INTENT_UNSPECIFIED
	for range mostRounds {
		if err := r.checkBroker(ctx, owner); err != nil {
			return ended(nil, err)
		}
		live, err := r.readChild(ctx, next)
		if err != nil {
			return ended(nil, err)
		}
		request, err := r.request(ctx, owner, next, live, intent)
		if err != nil {
			return ended(nil, err)
		}
		request.WentBack = wentBack(live, uid, knownVersion)
		result, err := r.broker.Reconcile(ctx, request, func(ctx context.Context, decision *pb.ProposeResponse) fieldwarden.Written {
			// A replica with an old copy of the owner must not bring back what another has just finalized.
			if !isLeaving {
				if err := r.checkAlive(ctx, owner); err != nil {
					return fieldwarden.Refused(err)
				}
			}
			return r.write(ctx, request.Manager, next.desired, live, decision)
		})
		if result.Decision == nil {
			r.outage.note(ctx, err)
		}
		if result.ConfirmError != nil {
			r.outage.note(ctx, result.ConfirmError)
			log.FromContext(ctx).Error(result.ConfirmError, "the broker will learn of the write from the next proposal")
		}
		// Only the next proposal tells the broker a new object's uid, or finds that a manager has left.
		hasWritten, isNew := result.Written != fieldwarden.NotWritten, result.Decision.GetOutcome() == pb.Outcome_OUTCOME_CREATE
		hasCreated = hasCreated || (hasWritten && isNew && err == nil)
		uid, knownVersion = request.Uid, result.Decision.GetKnownVersion()
		if !errors.Is(err, errOvertaken) && (err != nil || !(hasWritten && (isLeaving || isNew) || knownVersion != 0)) {
			return ended(result.Decision, err)
		}
	}
	return ended(nil, errRestless)
}
