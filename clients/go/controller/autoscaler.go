package controller

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A paused ScaledObject has no HorizontalPodAutoscaler, and still sets the count.
var autoscalerLists = []schema.GroupVersionKind{
	{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscalerList"},
	{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObjectList"},
}

func (r *Reconciler) hasAutoscaler(ctx context.Context, desired, live *unstructured.Unstructured) (bool, error) {
	isAtZero := false
	if live != nil {
		count, isSet, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
		isAtZero = isSet && count == 0
	}
	for _, kind := range autoscalerLists {
		// Unstructured, as the operator's scheme need not have the kind.
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		err := r.reader.List(ctx, list, client.InNamespace(desired.GetNamespace()))
		if err != nil && !(kind.Group == "keda.sh" && (meta.IsNoMatchError(err) || apierrors.IsNotFound(err))) {
			return false, err
		}
		// At zero replicas an autoscaler does nothing, unless KEDA wakes its target.
		if slices.ContainsFunc(list.Items, func(autoscaler unstructured.Unstructured) bool {
			return targets(&autoscaler, desired) && (isKeda(&autoscaler) || !isAtZero)
		}) {
			return true, nil
		}
	}
	return false, nil
}

func targets(autoscaler, object *unstructured.Unstructured) bool {
	given := func(key string) string {
		text, _, _ := unstructured.NestedString(autoscaler.Object, "spec", "scaleTargetRef", key)
		return text
	}
	kind := schema.FromAPIVersionAndKind(cmp.Or(given("apiVersion"), "apps/v1"), cmp.Or(given("kind"), "Deployment")).GroupKind()
	// The autoscaler still finds a Deployment under the group that it had long ago.
	if kind.Group == "extensions" {
		kind.Group = "apps"
	}
	return kind == object.GroupVersionKind().GroupKind() && given("name") == object.GetName()
}

func isKeda(autoscaler *unstructured.Unstructured) bool {
	return autoscaler.GetKind() == "ScaledObject" || autoscaler.GetLabels()["app.kubernetes.io/managed-by"] == "keda-operator" ||
		slices.ContainsFunc(autoscaler.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Kind == "ScaledObject" })
}
