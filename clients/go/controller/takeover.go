package controller

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// notOwn has the keys that taking an object over would lose.
type notOwn []string

func (e notOwn) Error() string {
	return "it exists and is not this owner's, and taking it over would lose " + strings.Join(e[:min(len(e), mostNamed)], ", ") +
		"; delete it, make the owner its controller, or use the option Force"
}

func holdsData(next child) bool {
	return next.kind() == "core.ConfigMap" || next.kind() == "core.Secret"
}

// checkTakeover is for a child that the owner has not asked for before. Data is nowhere else, so a Secret's value is
// not replaced, and no owner reference is added that would take others' keys along with the owner.
func (r *Reconciler) checkTakeover(ctx context.Context, owner client.Object, next child) error {
	if next.err != nil || !holdsData(next) || next.options.Force {
		return next.err
	}
	live, err := r.read(ctx, next.desired)
	if err != nil || live == nil || metav1.IsControlledBy(live, owner) {
		return err
	}
	var lost notOwn
	wanted := dataOf(next.desired)
	for key, value := range dataOf(live) {
		own, isWanted := wanted[key]
		if (!isWanted && refersTo(next.desired, owner)) || (isWanted && own != value && next.kind() == "core.Secret") {
			lost = append(lost, key)
		}
	}
	if slices.Sort(lost); len(lost) > 0 {
		return lost
	}
	return nil
}

func dataOf(object *unstructured.Unstructured) map[string]string {
	data := map[string]string{}
	for _, member := range []string{"data", "binaryData", "stringData"} {
		values, _ := object.Object[member].(map[string]any)
		for key, value := range values {
			if data[key], _ = value.(string); member == "stringData" {
				data[key] = base64.StdEncoding.EncodeToString([]byte(data[key]))
			}
		}
	}
	return data
}
