package fieldwarden

import (
	"context"

	"github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// WriteFunc sends decision.PatchJson to the target, unparsed, and reports what happened.
// For OUTCOME_CREATE the patch is the whole document. For OUTCOME_DELETE, which only a
// [NewDeleteRequest] can get, there is none: it deletes the resource under decision.Preconditions.
type WriteFunc func(ctx context.Context, decision *fieldwardenv1.ProposeResponse) Written

// Reconciled is what one [Client.Reconcile] did. It is filled in even beside an error.
type Reconciled struct {
	// Decision is the broker's answer, or nil if Propose failed. Show its Summary and Warnings
	// to people, and start again by its RequeueAfter if that is set.
	Decision *fieldwardenv1.ProposeResponse
	// Written says what became of the write.
	Written WriteStatus
	// ConfirmError is set if the broker could not be told the write's result. It needs only
	// logging, as the next proposal shows the broker what landed.
	ConfirmError error
}

// Reconcile proposes, writes and confirms.
//
// It calls write at most once: to create, update or delete, and never with ValidateOnly.
// Any other outcome, including a conflict or one from a newer broker, is an answer and no error.
//
// It returns an error if the broker could not be asked, and then writes nothing. It also returns
// the error of a [Refused] or [Unknown] write, wrapped. A failed confirmation is only reported in
// [Reconciled.ConfirmError].
//
// The outgoing gRPC metadata of ctx, such as traceparent, goes with each call. The confirmation is
// sent even if ctx ends during the write, so Reconcile can outlast ctx by the client's timeout.
func (c *Client) Reconcile(
	ctx context.Context, request *fieldwardenv1.ProposeRequest, write WriteFunc,
) (Reconciled, error) {
	decision, err := c.propose(ctx, request)
	if err != nil {
		return Reconciled{}, err
	}
	result := Reconciled{Decision: decision}
	isCreate := decision.GetOutcome() == fieldwardenv1.Outcome_OUTCOME_CREATE
	isUpdate := decision.GetOutcome() == fieldwardenv1.Outcome_OUTCOME_UPDATE
	isDelete := decision.GetOutcome() == fieldwardenv1.Outcome_OUTCOME_DELETE
	if request.GetValidateOnly() || !(isCreate || isUpdate || isDelete) {
		return result, nil
	}

	patch := patchRef{resource: request.GetResource(), manager: request.GetManager(), id: decision.GetDecisionId()}
	isAcceptedFirst := isCreate && c.acceptCreatesFirst
	if isAcceptedFirst {
		if err := c.acceptCreate(ctx, patch); err != nil {
			return result, err
		}
	}

	written := write(ctx, decision).withDefaults()
	result.Written = written.status
	if !(isAcceptedFirst && written.status == WriteAccepted) {
		result.ConfirmError = c.confirmWrite(context.WithoutCancel(ctx), patch, written)
	}
	return result, written.err()
}

func (c *Client) propose(
	ctx context.Context, request *fieldwardenv1.ProposeRequest,
) (*fieldwardenv1.ProposeResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	return retry(ctx, "Propose", func() (*fieldwardenv1.ProposeResponse, error) {
		return c.broker.Propose(ctx, request)
	})
}
