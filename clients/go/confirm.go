package fieldwarden

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// Enough for the 2,000 characters that the broker keeps, and far below its limit on a request.
const maxErrorBytes = 2000 * utf8.UTFMax

// ErrCreateInFlight is returned under [WithAcceptCreatesFirst] when an earlier confirmation
// has taken the create: another attempt's, or this one's if its reply was lost. Nothing was
// written. Read and reconcile again later.
var ErrCreateInFlight = errors.New("fieldwarden: another attempt may be creating this resource")

// patchRef names a patch that the broker handed out.
type patchRef struct {
	resource *fieldwardenv1.ResourceRef
	manager  string
	id       string
}

func (p patchRef) confirmation(result fieldwardenv1.WriteResult) *fieldwardenv1.ConfirmRequest {
	return &fieldwardenv1.ConfirmRequest{Resource: p.resource, Manager: p.manager, DecisionId: p.id, Result: result}
}

// Confirm reports a write's result on its own, as when an accepted one has finished. It has the
// client's timeout and retries, and says whether the result was news to the broker.
func (c *Client) Confirm(ctx context.Context, request *fieldwardenv1.ConfirmRequest) (recorded bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := c.confirm(ctx, request)
	return response.GetRecorded(), err
}

// acceptCreate succeeds for at most one of the attempts that were given the same create.
func (c *Client) acceptCreate(ctx context.Context, patch patchRef) error {
	recorded, err := c.Confirm(ctx, patch.confirmation(fieldwardenv1.WriteResult_WRITE_RESULT_ACCEPTED))
	if err == nil && !recorded {
		return ErrCreateInFlight
	}
	return err
}

func (c *Client) confirmWrite(ctx context.Context, patch patchRef, written Written) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var err error
	switch written.status {
	case WriteApplied:
		err = c.confirmApplied(ctx, patch, written.liveJSON)
	case WriteAccepted:
		_, err = c.confirm(ctx, patch.confirmation(fieldwardenv1.WriteResult_WRITE_RESULT_ACCEPTED))
	case WriteRefused:
		request := patch.confirmation(fieldwardenv1.WriteResult_WRITE_RESULT_FAILED)
		request.Error = sendableText(written.cause)
		_, err = c.confirm(ctx, request)
	}
	return err
}

// confirmApplied does without the target's JSON if that is unusable: the result matters more.
func (c *Client) confirmApplied(ctx context.Context, patch patchRef, liveJSON string) error {
	if liveJSON != "" && utf8.ValidString(liveJSON) {
		request := patch.confirmation(fieldwardenv1.WriteResult_WRITE_RESULT_APPLIED)
		request.LiveJson = liveJSON
		if _, err := c.confirm(ctx, request); !isDocumentRefused(err) {
			return err
		}
	}
	_, err := c.confirm(ctx, patch.confirmation(fieldwardenv1.WriteResult_WRITE_RESULT_APPLIED))
	return err
}

func (c *Client) confirm(
	ctx context.Context, request *fieldwardenv1.ConfirmRequest,
) (*fieldwardenv1.ConfirmResponse, error) {
	return retry(ctx, "Confirm", func() (*fieldwardenv1.ConfirmResponse, error) {
		return c.broker.Confirm(ctx, request)
	})
}

func isDocumentRefused(err error) bool {
	code := status.Code(err)
	return code == codes.InvalidArgument || (code == codes.ResourceExhausted && ErrorReason(err) == "LIMIT_EXCEEDED")
}

// sendableText gives an error's text as valid UTF-8, which protobuf requires of a string.
func sendableText(err error) string {
	text := err.Error()
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes]
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}
