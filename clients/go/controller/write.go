package controller

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const longestFieldManager = 128

var errOvertaken = errors.New("the object had changed since it was read")

// Otherwise the server would drop a misspelt field without a word.
var strict = client.FieldValidation(metav1.FieldValidationStrict)

// write locks each write to the version that was read, whether or not the policy has a versionField.
func (r *Reconciler) write(
	ctx context.Context, manager string, desired, live *unstructured.Unstructured, decision *pb.ProposeResponse,
) fieldwarden.Written {
	stored, fieldManager := reference(desired), client.FieldOwner(strings.ToValidUTF8(manager[:min(len(manager), longestFieldManager)], ""))
	var err error
	switch decision.GetOutcome() {
	case pb.Outcome_OUTCOME_CREATE:
		if err = stored.UnmarshalJSON([]byte(decision.GetPatchJson())); err == nil {
			err = r.writer.Create(ctx, stored, fieldManager, strict)
		}
	case pb.Outcome_OUTCOME_DELETE:
		lock := client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}
		if err = r.writer.Delete(ctx, stored, lock, client.PropagationPolicy(metav1.DeletePropagationBackground)); err == nil {
			if now, err := r.read(ctx, desired); err != nil || (now != nil && now.GetUID() == live.GetUID()) {
				return fieldwarden.Accepted()
			}
			return fieldwarden.Applied(nil)
		}
	default:
		var patch client.Patch
		if patch, err = locked(decision, live.GetResourceVersion()); err == nil {
			err = r.writer.Patch(ctx, stored, patch, fieldManager, strict)
		}
	}
	if err != nil {
		return r.failure(ctx, desired, live, err)
	}
	// Without it, the broker is only told less.
	storedJSON, _ := stored.MarshalJSON()
	return fieldwarden.Applied(storedJSON)
}

func locked(decision *pb.ProposeResponse, version string) (client.Patch, error) {
	var patch any
	decoder := json.NewDecoder(strings.NewReader(decision.GetPatchJson()))
	decoder.UseNumber()
	if err := decoder.Decode(&patch); err != nil {
		return nil, err
	}
	format := types.MergePatchType
	switch parts := patch.(type) {
	case []any:
		test := map[string]any{"op": "test", "path": "/metadata/resourceVersion", "value": version}
		patch, format = append([]any{test}, parts...), types.JSONPatchType
	case map[string]any:
		if err := unstructured.SetNestedField(parts, version, "metadata", "resourceVersion"); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(patch)
	return client.RawPatch(format, text), err
}

func (r *Reconciler) failure(ctx context.Context, desired, live *unstructured.Unstructured, err error) fieldwarden.Written {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) || answer.Status().Code/100 != 4 {
		return fieldwarden.Unknown(err)
	}
	// A failed test in a JSON Patch has the status of an invalid object, so only a new read tells them apart.
	if slices.Contains([]int32{http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}, answer.Status().Code) {
		if now, err := r.read(ctx, desired); err == nil && versionOf(now) != versionOf(live) {
			return fieldwarden.Refused(errOvertaken)
		}
	}
	return fieldwarden.Refused(err)
}

func versionOf(object *unstructured.Unstructured) string {
	if object == nil {
		return ""
	}
	return object.GetResourceVersion()
}
