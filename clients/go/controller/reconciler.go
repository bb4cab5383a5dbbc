// Package controller reconciles Kubernetes objects through a fieldwarden broker, for operators on
// controller-runtime. Call [Reconciler.Sync] in each reconcile, and build the controller with [Reconciler.Wakeups].
package controller

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// Cluster is the part of controller-runtime's Manager that a [Reconciler] needs.
type Cluster interface {
	GetClient() client.Client
	GetAPIReader() client.Reader
}

// Reconciler keeps the objects that an operator makes for its owners, which are usually its custom
// resources. It reads past the cache, whose copies can be old or lack managedFields.
//
// Each owner has its own manager, CONTROLLER/NAMESPACE/NAME. An operator with several kinds of owner
// needs a Reconciler, and a controller's name, for each.
type Reconciler struct {
	// Scope is the cluster's name at a broker that serves several, as its agent has it.
	Scope string
	// Finalizer is the one that [Reconciler.Sync] puts on owners. It starts as fieldwarden/CONTROLLER.
	Finalizer string

	broker     *fieldwarden.Client
	writer     client.Client
	reader     client.Reader
	controller string
	isDryRun   bool
	outage     *outage
	owners     *owners
	blocked    *blocked
}

// New makes a Reconciler. Keep the controller's name the same in all replicas and releases.
func New(cluster Cluster, broker *fieldwarden.Client, controller string) *Reconciler {
	return &Reconciler{
		Finalizer: "fieldwarden/" + strings.ReplaceAll(controller, "/", "."),
		broker:    broker, writer: cluster.GetClient(), reader: cluster.GetAPIReader(), controller: controller,
		outage: &outage{}, owners: &owners{}, blocked: &blocked{},
	}
}

// DryRun gives a Reconciler that only asks. It writes nothing to the cluster, and the broker records nothing.
func (r *Reconciler) DryRun() *Reconciler {
	dry := *r
	dry.isDryRun = true
	return &dry
}

// Sync makes the cluster have these children of the owner, as far as the broker allows. A nil one is skipped, and
// [With] gives one options. A child of an earlier Sync that is no longer among them is deleted if it is the owner's own,
// and otherwise loses what the owner added. So do all, once the owner is being deleted.
//
// The Progress is filled in beside an error too. A conflict is no error; its Condition tells of it.
func (r *Reconciler) Sync(ctx context.Context, owner client.Object, children ...client.Object) (Progress, error) {
	wanted := r.children(owner, syncedSet, children)
	if progress, err := r.finalize(ctx, owner, r.Finalizer, syncedSet, wanted); progress != nil {
		return *progress, err
	}
	return summedUp(owner, r.sync(ctx, owner, wanted))
}

// Apply keeps one object, as [Reconciler.Sync] does, but never removes it. Without a namespace it gets its owner's.
func (r *Reconciler) Apply(ctx context.Context, owner, desired client.Object) (Progress, error) {
	r.owners.add(owner)
	result := r.apply(ctx, owner, r.child(owner, "", desired))
	return applied(owner, result), result.Err
}

// Finalize is for an operator that calls [Reconciler.Apply]. It adds the finalizer while the owner lives, and then returns
// nil and no error.
//
// Once the owner is being deleted, it deletes each object that is the owner's own, and takes what the owner
// added out of the others. It removes the finalizer only when the broker says that all that is done.
// Apply nothing unless the Progress is nil.
func (r *Reconciler) Finalize(
	ctx context.Context, owner client.Object, finalizer string, objects ...*unstructured.Unstructured,
) (*Progress, error) {
	var children []child
	for _, object := range objects {
		children = append(children, r.child(owner, "", object))
	}
	return r.finalize(ctx, owner, finalizer, "", children)
}

func (r *Reconciler) manager(owner client.Object) string {
	return r.controller + "/" + nameOf(owner)
}

func (r *Reconciler) declared(ctx context.Context, owner client.Object) ([]*pb.DeclaredResource, error) {
	if err := r.checkBroker(ctx, owner); err != nil {
		return nil, err
	}
	declared, err := r.broker.Declared(ctx, r.Scope, r.manager(owner))
	r.outage.note(ctx, err)
	return declared, err
}
