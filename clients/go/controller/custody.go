package controller

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// These lists are those of crates/kube/src/custody.rs.
var (
	noContent   = []string{"apiVersion", "kind", "**.metadata", "status", "spec.replicas"}
	bookkeeping = []string{
		"apiVersion", "kind", "status", "metadata.name", "metadata.namespace",
		`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`,
		`metadata.annotations["meta.helm.sh/release-name"]`,
		`metadata.annotations["meta.helm.sh/release-namespace"]`,
		`metadata.labels["app.kubernetes.io/managed-by"]`,
		`metadata.labels["kubernetes.io/metadata.name"]`,
	}
	deployers = []string{
		"helm", "argocd-controller", "argocd-application-controller", "helm-controller", "kustomize-controller",
		"kubectl", "kubectl-client-side-apply", "kubectl-replace", "HashiCorp", "Terraform",
	}
	occupants = []schema.GroupKind{
		{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
		{Group: "batch", Kind: "CronJob"}, {Group: "batch", Kind: "Job"}, {Kind: "PersistentVolumeClaim"},
		{Group: "apps", Kind: "ReplicaSet"}, {Kind: "ReplicationController"}, {Kind: "Pod"},
	}
)

// custody tells the broker what it needs to delete only what is the owner's own.
func (r *Reconciler) custody(
	ctx context.Context, owner client.Object, next child, live *unstructured.Unstructured, intent pb.Intent,
) (*pb.Custody, error) {
	custody := &pb.Custody{Set: next.set, NoContent: noContent, Bookkeeping: bookkeeping, Deployers: deployers, IsShareable: holdsData(next)}
	if live == nil {
		return custody, nil
	}
	custody.IsController = metav1.IsControlledBy(live, owner)
	if intent != pb.Intent_INTENT_DELETE || live.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "Namespace"}) {
		return custody, nil
	}
	var err error
	custody.InnerNamePrefix = live.GetName() + "/"
	if custody.Contains, err = r.occupant(ctx, live.GetName(), owner); apierrors.IsForbidden(err) {
		custody.Contains, err = "what this operator may not list", nil
	}
	return custody, err
}

// occupant names a workload or claim in the namespace that is not going, by itself or with the owner, if there is one.
// One that another workload owns goes or stays with that.
func (r *Reconciler) occupant(ctx context.Context, namespace string, owner client.Object) (string, error) {
	speaksForIt := func(to metav1.OwnerReference) bool {
		return to.UID == owner.GetUID() || slices.Contains(occupants, schema.FromAPIVersionAndKind(to.APIVersion, to.Kind).GroupKind())
	}
	for _, kind := range occupants {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(schema.GroupVersionKind{Group: kind.Group, Version: "v1", Kind: kind.Kind + "List"})
		if err := r.reader.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return "", err
		}
		at := slices.IndexFunc(list.Items, func(item metav1.PartialObjectMetadata) bool {
			return !slices.ContainsFunc(item.OwnerReferences, speaksForIt) && item.DeletionTimestamp == nil
		})
		if at >= 0 {
			return cmp.Or(kind.Group, "core") + "." + kind.Kind + " " + nameOf(&list.Items[at]), nil
		}
	}
	return "", nil
}
