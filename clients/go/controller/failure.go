package controller

import (
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
)

const seeLog = "; see the operator's log"

// invalid is a mistake of the operator's own. It quotes no value.
type invalid string

func (e invalid) Error() string { return "fieldwarden: " + string(e) }

// explain gives a condition's reason and message. An API server's error can quote a Secret, so it is left for the log.
func explain(err error) (reason, message string) {
	if mistake, ok := errors.AsType[invalid](err); ok {
		return isInvalid, string(mistake)
	}
	if loss, ok := errors.AsType[notOwn](err); ok {
		return isBlocked, loss.Error()
	}
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return explainStatus(answer.Status())
	}
	switch answer := fieldwarden.ErrorReason(err); {
	case meta.IsNoMatchError(err):
		return isInvalid, "the cluster does not serve its kind"
	case answer == "NO_POLICY":
		return noPolicy, "the broker has no policy for its kind (NO_POLICY); draft one with `fieldwarden kube policy`"
	case answer == "NO_GRANT" || answer == "UNAUTHENTICATED":
		return forbidden, "the broker answered " + answer
	case answer == "INVALID_FIELD" || answer == "LIMIT_EXCEEDED":
		return isInvalid, "the broker answered " + answer
	case isOutage(err) || slices.Contains([]string{"OVERLOADED", "RATE_LIMITED", "DATABASE_FULL"}, answer):
		return unavailable, "the broker is unavailable"
	case answer != "":
		return isError, "the broker answered " + answer
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return unavailable, "the API server is unavailable"
	}
	return isError, "it could not be reconciled" + seeLog
}

func explainStatus(status metav1.Status) (reason, message string) {
	switch code := status.Code; {
	case code == http.StatusUnprocessableEntity && status.Details != nil && len(status.Details.Causes) > 0:
		var fields []string
		for _, cause := range status.Details.Causes {
			fields = append(fields, cause.Field)
		}
		slices.Sort(fields)
		return isInvalid, "the API server refuses " + strings.Join(slices.Compact(fields), ", ") + seeLog
	case code == http.StatusBadRequest || code == http.StatusUnprocessableEntity || code == http.StatusRequestEntityTooLarge:
		return isInvalid, "the API server refuses it" + seeLog
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return forbidden, "the API server forbids it" + seeLog
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return unavailable, "the API server is unavailable"
	default:
		return isError, "it could not be reconciled" + seeLog
	}
}
