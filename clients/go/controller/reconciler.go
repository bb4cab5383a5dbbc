// Package controller reconciles Kubernetes objects through a fieldwarden broker, for operators on
// controller-runtime. Call [Reconciler.Finalize] first in each reconcile, and then [Reconciler.Apply].
package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	pb "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

const mostRounds = 5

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

	broker     *fieldwarden.Client
	writer     client.Client
	reader     client.Reader
	controller string
}

// New makes a Reconciler. Keep the controller's name the same in all replicas and releases.
func New(cluster Cluster, broker *fieldwarden.Client, controller string) *Reconciler {
	return &Reconciler{broker: broker, writer: cluster.GetClient(), reader: cluster.GetAPIReader(), controller: controller}
}

// Apply reads the object, and writes as much of desired as the broker allows. Every field of desired
// is declared, zeros too, which is why it is no typed struct. Without a namespace it gets its owner's.
//
// The Progress is filled in beside an error too. A conflict is no error; its Condition tells of it.
func (r *Reconciler) Apply(ctx context.Context, owner client.Object, desired *unstructured.Unstructured) (Progress, error) {
	decision, err := r.rounds(ctx, owner, desired, pb.Intent_INTENT_UNSPECIFIED)
	if err != nil {
		return failed(owner, err), err
	}
	return applied(owner, decision), nil
}

// Finalize adds the finalizer while the owner lives, and then returns nil and no error.
//
// Once the owner is being deleted, it deletes each object that is the owner's own, and takes what the owner
// added out of the others. It removes the finalizer only when the broker says that all that is done.
// Apply nothing unless the Progress is nil.
func (r *Reconciler) Finalize(
	ctx context.Context, owner client.Object, finalizer string, objects ...*unstructured.Unstructured,
) (*Progress, error) {
	progress, err := r.finalize(ctx, owner, finalizer, objects)
	if err != nil {
		return new(failed(owner, err)), err
	}
	return progress, nil
}

func (r *Reconciler) finalize(
	ctx context.Context, owner client.Object, finalizer string, objects []*unstructured.Unstructured,
) (*Progress, error) {
	current, err := r.current(ctx, owner)
	if current == nil {
		return finalizing(owner, nil), err
	}
	if current.DeletionTimestamp == nil {
		return nil, r.changeFinalizers(ctx, owner, current, controllerutil.AddFinalizer, finalizer)
	}
	var unfinished *pb.ProposeResponse
	for _, object := range objects {
		if isOrphaned, err := r.isOrphaned(ctx, current, object); err != nil {
			return nil, err
		} else if isOrphaned {
			continue
		}
		decision, err := r.rounds(ctx, owner, object, pb.Intent_INTENT_DELETE)
		if err != nil {
			return nil, err
		}
		if unfinished == nil && !decision.GetDone() {
			unfinished = decision
		}
	}
	if unfinished == nil {
		err = client.IgnoreNotFound(r.changeFinalizers(ctx, owner, current, controllerutil.RemoveFinalizer, finalizer))
	}
	return finalizing(owner, unfinished), err
}

// With --cascade=orphan, the garbage collector takes the references away and then its own finalizer.
func (r *Reconciler) isOrphaned(ctx context.Context, owner client.Object, given *unstructured.Unstructured) (bool, error) {
	if controllerutil.ContainsFinalizer(owner, metav1.FinalizerOrphanDependents) {
		return true, nil
	}
	refers := func(object client.Object) bool {
		return slices.ContainsFunc(object.GetOwnerReferences(), func(to metav1.OwnerReference) bool { return to.UID == owner.GetUID() })
	}
	desired, err := r.prepare(owner, given)
	if err != nil || !refers(desired) {
		return false, err
	}
	live, err := r.read(ctx, desired)
	return live != nil && !refers(live), err
}

func (r *Reconciler) rounds(
	ctx context.Context, owner client.Object, given *unstructured.Unstructured, intent pb.Intent,
) (*pb.ProposeResponse, error) {
	desired, err := r.prepare(owner, given)
	if err != nil {
		return nil, err
	}
	uid, knownVersion := "", int64(0)
	for range mostRounds {
		live, err := r.read(ctx, desired)
		if err != nil {
			return nil, err
		}
		request, err := r.request(ctx, owner, desired, live, intent)
		if err != nil {
			return nil, err
		}
		request.WentBack = wentBack(live, uid, knownVersion)
		result, err := r.broker.Reconcile(ctx, request, func(ctx context.Context, decision *pb.ProposeResponse) fieldwarden.Written {
			// A replica with an old copy of the owner must not bring back what another has just finalized.
			if intent != pb.Intent_INTENT_DELETE {
				if err := r.checkAlive(ctx, owner); err != nil {
					return fieldwarden.Refused(err)
				}
			}
			return r.write(ctx, request.Manager, desired, live, decision)
		})
		if result.ConfirmError != nil {
			log.FromContext(ctx).Error(result.ConfirmError, "the broker will learn of the write from the next proposal")
		}
		// Only the next proposal tells the broker a new object's uid, or finds that a manager has left.
		isLeaving := intent == pb.Intent_INTENT_DELETE && result.Written != fieldwarden.NotWritten
		isNew := result.Decision.GetOutcome() == pb.Outcome_OUTCOME_CREATE
		uid, knownVersion = request.Uid, result.Decision.GetKnownVersion()
		if !errors.Is(err, errOvertaken) && (err != nil || !(isLeaving || isNew || knownVersion != 0)) {
			return result.Decision, err
		}
	}
	return nil, fmt.Errorf("fieldwarden: %s changed again each time that it was read", nameOf(desired))
}

// current gives the owner's metadata as it is now, or nil if the owner has gone or been replaced.
func (r *Reconciler) current(ctx context.Context, owner client.Object) (*metav1.PartialObjectMetadata, error) {
	kind, err := r.writer.GroupVersionKindFor(owner)
	if err != nil {
		return nil, err
	}
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(kind)
	if err := r.reader.Get(ctx, client.ObjectKeyFromObject(owner), current); err != nil || current.UID != owner.GetUID() {
		return nil, client.IgnoreNotFound(err)
	}
	current.SetGroupVersionKind(kind)
	return current, nil
}

func (r *Reconciler) checkAlive(ctx context.Context, owner client.Object) error {
	current, err := r.current(ctx, owner)
	if err == nil && (current == nil || current.DeletionTimestamp != nil) {
		return errors.New("its owner is being deleted")
	}
	return err
}

func (r *Reconciler) changeFinalizers(
	ctx context.Context, owner client.Object, current *metav1.PartialObjectMetadata,
	change func(client.Object, string) bool, finalizer string,
) error {
	before := current.DeepCopy()
	if !change(current, finalizer) {
		return nil
	}
	patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
	if err := r.writer.Patch(ctx, current, patch, client.FieldOwner(r.controller)); err != nil {
		return err
	}
	// The caller can then update the status without a conflict, unless its copy was old already.
	if owner.GetResourceVersion() == before.ResourceVersion {
		owner.SetFinalizers(current.Finalizers)
		owner.SetResourceVersion(current.ResourceVersion)
	}
	return nil
}
