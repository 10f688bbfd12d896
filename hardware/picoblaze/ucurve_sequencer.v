// The program counter and the stack. Both move at the end of an instruction's first clock, which
// leaves the second for the program memory to read the next word.
`default_nettype none

module ucurve_sequencer #(
    parameter [0:0]  KCPSM6 = 1'b1,
    parameter [11:0] INTERRUPT_VECTOR = 12'h3FF
) (
    input  wire        clk,
    input  wire        reset,
    input  wire [11:0] start_address,
    input  wire        first_clock,
    input  wire        interrupted,       // this is an interrupt's slot
    input  wire [5:0]  opcode,            // KCPSM6's
    input  wire [11:0] direct_address,
    input  wire [11:0] indirect_address,
    input  wire        bank,
    input  wire        zero,
    input  wire        carry,

    output wire [11:0] address,
    output wire        faults,            // in the first clock: KCPSM6's stack is full, or empty
    output reg         jumped_to_itself,  // in the second clock
    output reg         underflowed,       // in the second clock of a return with no call
    output wire        restores,          // this is RETURNI,
    output wire [2:0]  saved_state        // and in its second clock, this is {bank, zero, carry}
);
    localparam [5:0] CALL = 6'h20, LOAD_AND_RETURN = 6'h21, JUMP = 6'h22, CALL_AT = 6'h24,
                     RETURN = 6'h25, JUMP_AT = 6'h26, RETURNI = 6'h29;
    // Bits 3:2 of these are the condition: Z, NZ, C or NC.
    localparam [5:0] CALL_IF = 6'h30, RETURN_IF = 6'h31, JUMP_IF = 6'h32;
    localparam [11:0] ADDRESS_MASK = KCPSM6 ? 12'hFFF : 12'h3FF;
    localparam [4:0] KCPSM6_LEVELS = 5'd30;

    wire [5:0] family = opcode & 6'h33;
    wire holds = (opcode[3] ? carry : zero) != opcode[2];
    wire is_indirect = opcode == JUMP_AT || opcode == CALL_AT;
    wire jumps = opcode == JUMP || opcode == JUMP_AT || family == JUMP_IF && holds;
    wire calls = opcode == CALL || opcode == CALL_AT || family == CALL_IF && holds;
    wire returns = opcode == RETURN || opcode == LOAD_AND_RETURN || family == RETURN_IF && holds;
    assign restores = opcode == RETURNI;

    reg  [11:0] counter = 12'd0;
    reg  [4:0]  level = 5'd0;
    reg  [14:0] stack [0:31];  // {bank, zero, carry, address}
    reg  [14:0] top;
    reg  [2:0]  interrupted_state = 3'd0;  // KCPSM3 has only this one

    wire [4:0]  top_level = level - 5'd1;
    wire        pushes = interrupted || calls;
    wire        pops = !interrupted && (returns || restores);
    wire [11:0] destination = (is_indirect ? indirect_address : direct_address) & ADDRESS_MASK;
    wire [11:0] next = interrupted    ? INTERRUPT_VECTOR
                     : jumps || calls ? destination
                     : restores       ? top[11:0]
                     : returns        ? top[11:0] + 12'd1
                     :                  counter + 12'd1;

    assign address = (reset ? start_address : counter) & ADDRESS_MASK;
    assign faults = KCPSM6 && (pushes && level == KCPSM6_LEVELS || pops && level == 5'd0);
    assign saved_state = KCPSM6 ? top[14:12] : interrupted_state;

    always @(posedge clk) begin
        if (reset) begin
            counter <= address;
            level <= 5'd0;
        end else if (first_clock) begin
            counter <= next & ADDRESS_MASK;
            if (pushes) level <= level + 5'd1;
            if (pops) level <= top_level;
            if (interrupted) interrupted_state <= {bank, zero, carry};
        end
        jumped_to_itself <= first_clock && !interrupted && jumps && destination == counter;
        underflowed <= first_clock && pops && level == 5'd0;
    end

    integer i;
    initial for (i = 0; i < 32; i = i + 1) stack[i] = 15'd0;

    always @(posedge clk) begin
        if (first_clock && pushes) stack[level] <= {bank, zero, carry, counter};
        top <= stack[top_level];
    end
endmodule

`default_nettype wire
