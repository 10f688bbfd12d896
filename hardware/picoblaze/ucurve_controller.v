// A controller that runs the programs of Xilinx's KCPSM3 or KCPSM6, clock for clock.
//
// An instruction reads its registers and branches in its first clock. In the second it computes
// and strobes, and at the end of that it writes its results. The program memory has a clocked read.
//
// While `reset` is high the controller fetches from `start_address`, and that instruction begins
// in the first cycle without it. A reset keeps the registers and the scratchpad.
`default_nettype none

module ucurve_controller #(
    parameter [0:0]  KCPSM6 = 1'b1,  // or else KCPSM3
    parameter        SCRATCHPAD = 64,
    parameter [11:0] INTERRUPT_VECTOR = 12'h3FF,
    parameter [7:0]  HWBUILD = 8'h00
) (
    input  wire        clk,
    input  wire        reset,
    output wire [11:0] address,
    input  wire [17:0] instruction,
    output wire [7:0]  port_id,
    output wire [7:0]  out_port,
    input  wire [7:0]  in_port,
    output wire        write_strobe,
    output wire        k_write_strobe,
    output wire        read_strobe,
    input  wire        interrupt,
    output wire        interrupt_ack,

    // Xilinx's cores have neither of these.
    input  wire [11:0] start_address,
    output wire        jumped_to_itself, // in the second clock of such a jump
    output wire        underflowed       // and of a return with no call
);
    // In the first three, bit 0 chooses between sY and a constant.
    localparam [5:0] INPUT = 6'h08, OUTPUT = 6'h2C, STORE = 6'h2E;
    localparam [5:0] SET_INTERRUPT = 6'h28, OUTPUTK = 6'h2B, REGBANK = 6'h37;
    localparam REGISTER_BITS = KCPSM6 ? 5 : 4;
    localparam CELL_BITS = $clog2(SCRATCHPAD);

    reg [7:0] registers [0:(1 << REGISTER_BITS) - 1];
    reg [7:0] scratchpad [0:SCRATCHPAD-1];
    reg       bank = 1'b0, zero = 1'b0, carry = 1'b0, interrupts_enabled = 1'b0;
    reg       interrupted = 1'b0;  // the instruction is abandoned, and its slot is the interrupt's

    integer i;
    initial begin
        for (i = 0; i < 1 << REGISTER_BITS; i = i + 1) registers[i] = 8'd0;
        for (i = 0; i < SCRATCHPAD; i = i + 1) scratchpad[i] = 8'd0;
    end

    // After an instruction that breaks its stack, KCPSM6 resets itself for four clocks.
    wire      faults;
    reg [4:0] since_fault = 5'd0;
    reg       has_begun = 1'b0;
    wire      stopped = reset || since_fault[4:1] != 4'd0;
    wire      first_clock = !stopped && !has_begun;
    wire      second_clock = !stopped && has_begun;
    wire      completes = second_clock && !interrupted;

    always @(posedge clk) begin
        has_begun <= first_clock;
        since_fault <= reset ? 5'd0 : {since_fault[3:0], first_clock && faults};
    end

    // The first clock

    wire [5:0] kcpsm3_opcode;
    ucurve_translator translator (.instruction(instruction[17:10]), .opcode(kcpsm3_opcode));

    wire [5:0] opcode = KCPSM6 ? instruction[17:12] : kcpsm3_opcode;
    wire [4:0] x_number = {bank, instruction[11:8]};
    wire [4:0] y_number = {bank, instruction[7:4]};
    wire [7:0] x = registers[x_number[REGISTER_BITS-1:0]];
    wire [7:0] y = opcode[0] ? instruction[7:0] : registers[y_number[REGISTER_BITS-1:0]];

    assign port_id = y;
    assign out_port = opcode == OUTPUTK ? instruction[11:4] : x;

    wire       restores;
    wire [2:0] saved_state;

    ucurve_sequencer #(.KCPSM6(KCPSM6), .INTERRUPT_VECTOR(INTERRUPT_VECTOR)) sequencer (
        .clk(clk), .reset(stopped), .start_address(reset ? start_address : 12'd0),
        .first_clock(first_clock), .interrupted(interrupted), .opcode(opcode),
        .direct_address(instruction[11:0]), .indirect_address({x[3:0], y}),
        .bank(bank), .zero(zero), .carry(carry),
        .address(address), .faults(faults), .jumped_to_itself(jumped_to_itself),
        .underflowed(underflowed), .restores(restores), .saved_state(saved_state)
    );

    reg [5:0] held_opcode;
    reg [7:0] held_x, held_y, fetched;
    reg       requested;

    always @(posedge clk) begin
        {held_opcode, held_x, held_y, requested} <= {opcode, x, y, interrupt};
        if (first_clock) fetched <= scratchpad[y[CELL_BITS-1:0]];
    end

    always @(posedge clk)
        if (stopped || interrupted) interrupts_enabled <= 1'b0;
        else if (first_clock && (opcode == SET_INTERRUPT || restores))
            interrupts_enabled <= instruction[0];

    // The second clock

    wire [7:0] result;
    wire       writes_register, to_other_bank, writes_flags, next_zero, next_carry;

    ucurve_alu #(.KCPSM6(KCPSM6), .HWBUILD(HWBUILD)) alu (
        .opcode(held_opcode), .shift(instruction[3:0]), .is_hwbuild(instruction[7]),
        .x(held_x), .y(held_y), .in_port(in_port), .fetched(fetched), .zero(zero), .carry(carry),
        .result(result), .writes_register(writes_register), .to_other_bank(to_other_bank),
        .writes_flags(writes_flags), .next_zero(next_zero), .next_carry(next_carry)
    );

    wire [5:0] operation = {held_opcode[5:1], 1'b0};
    wire [4:0] result_number = {bank ^ to_other_bank, instruction[11:8]};

    assign read_strobe = completes && operation == INPUT;
    assign write_strobe = completes && operation == OUTPUT;
    assign k_write_strobe = completes && held_opcode == OUTPUTK;
    assign interrupt_ack = second_clock && interrupted;

    always @(posedge clk) begin
        if (completes && writes_register) registers[result_number[REGISTER_BITS-1:0]] <= result;
        if (completes && operation == STORE) scratchpad[held_y[CELL_BITS-1:0]] <= held_x;
    end

    always @(posedge clk)
        if (stopped) begin
            {bank, zero, carry, interrupted} <= 4'd0;
        end else if (second_clock) begin
            interrupted <= requested && interrupts_enabled;
            // KCPSM3 shows the handler the flags of the instruction that it abandoned.
            if (writes_flags && (completes || !KCPSM6)) {zero, carry} <= {next_zero, next_carry};
            if (completes && restores) {bank, zero, carry} <= saved_state;
            // KCPSM6 switches the bank even if it abandons the REGBANK. The stack has the old one.
            if (held_opcode == REGBANK) bank <= instruction[0];
        end

    wire unused = &{1'b0, x_number[4], y_number[4], result_number[4]};  // KCPSM3 has one bank
endmodule

`default_nettype wire
