package fieldwarden

import "github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"

// Observed is what a read of the target found: [Live] or [Missing]. The broker refuses the zero
// value, so a forgotten read never leads to a create.
type Observed struct {
	liveJSON  string
	isMissing bool
}

// Live is a resource that exists. Pass the target's own JSON: a typed struct can lose zeros and
// unknown fields, which a patch that replaces a list would write back. Empty JSON is refused.
func Live(liveJSON []byte) Observed {
	return Observed{liveJSON: string(liveJSON)}
}

// Missing is a resource that the target says does not exist.
func Missing() Observed {
	return Observed{isMissing: true}
}

// NewRequest makes a proposal of all that a manager wants for one resource.
// Set further fields, such as Uid or Resource.Scope, on the result.
func NewRequest(kind, name, manager string, desiredJSON []byte, observed Observed) *fieldwardenv1.ProposeRequest {
	request := &fieldwardenv1.ProposeRequest{
		Resource:    &fieldwardenv1.ResourceRef{Kind: kind, Name: name},
		Manager:     manager,
		DesiredJson: string(desiredJSON),
	}
	switch {
	case observed.isMissing:
		request.Observed = &fieldwardenv1.ProposeRequest_Missing{Missing: true}
	case observed.liveJSON != "":
		request.Observed = &fieldwardenv1.ProposeRequest_LiveJson{LiveJson: observed.liveJSON}
	}
	return request
}

// NewLeaveRequest makes a proposal that drops all of a manager's fields, and never creates.
// A finalizer repeats it until the decision is Done.
func NewLeaveRequest(kind, name, manager string, observed Observed) *fieldwardenv1.ProposeRequest {
	request := NewRequest(kind, name, manager, []byte("{}"), observed)
	request.Intent = fieldwardenv1.Intent_INTENT_LEAVE
	return request
}

// NewDeleteRequest is like [NewLeaveRequest], but its outcome is OUTCOME_DELETE if no other manager
// declares anything of the resource.
func NewDeleteRequest(kind, name, manager string, observed Observed) *fieldwardenv1.ProposeRequest {
	request := NewLeaveRequest(kind, name, manager, observed)
	request.Intent = fieldwardenv1.Intent_INTENT_DELETE
	return request
}
